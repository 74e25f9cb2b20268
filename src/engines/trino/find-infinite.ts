import { LRUCache } from 'lru-cache';
import type { Call } from '../../common/call.ts';
import type { ColumnStats } from '../../schema/table.ts';
import type { StoredTable } from '../engine.ts';
import { INFINITE_KINDS, isLastBound } from './infinity.ts';
import { type Lake, readInput } from './lake.ts';

/** Says which columns hold an infinite time. Bounds rule out nearly every file, and a worker reads the others. */
export class InfiniteColumns {
  readonly #lake: Lake;
  /** By the location of a table's metadata, which never changes. */
  readonly #known = new LRUCache<string, number[]>({ max: 10_000 });

  constructor(lake: Lake) {
    this.#lake = lake;
  }

  /** Whether one of `names`, which are in lower case, is such a column of the table. */
  async among(names: Set<string>, table: StoredTable, call: Call): Promise<boolean> {
    const isNamed = (index: number): boolean => names.has(table.columns[index]?.name.toLowerCase() ?? '');
    const times = table.columns.flatMap(({ type }, index) => (INFINITE_KINDS.includes(type.kind) ? index : []));
    if (!times.some(isNamed)) return false;
    const infinite = this.#known.get(table.metadataUri) ?? (await this.#find(table, times, call));
    this.#known.set(table.metadataUri, infinite);
    return infinite.some(isNamed);
  }

  async #find(table: StoredTable, indexes: number[], call: Call): Promise<number[]> {
    const { workers } = this.#lake;
    const { files, unreadable } = await readInput(this.#lake, table, call);
    const doubtful = files.filter(({ stats, rowCount }) =>
      indexes.some((index) => mayBeInfinite(stats[table.columns[index]?.id ?? 0], rowCount)),
    );
    if (unreadable || doubtful.length === 0) return [];
    const local = await workers.localTable({ ...table, files: doubtful }, call);
    const profiles = await workers.run('profile', { table: local, indexes }, call);
    return indexes.filter((index) => /Infinity/.test(`${profiles[index]?.min} ${profiles[index]?.max}`));
  }
}

/** Cistern gives an infinite time no bound, and Trino the last value of its type. */
function mayBeInfinite(stats: ColumnStats | undefined, rowCount: number): boolean {
  if (!stats || stats.nulls === rowCount) return false;
  return [stats.lower, stats.upper].some((bound) => bound === undefined || isLastBound(Buffer.from(bound, 'base64')));
}
