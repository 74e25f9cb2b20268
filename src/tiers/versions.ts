/** Of two rows with one key, the one with the higher version stays. */

import { literal } from '../clickhouse/sql.ts';
import type { Call } from '../common/call.ts';
import { takeWithin } from '../common/json.ts';
import type { TierContext } from './context.ts';
import { inDomain } from './scope.ts';

const KEYS = { records: ['user_id', 'id'], entities: ['id'], edges: ['src', 'dst', 'relation'] } as const;

/** With every character escaped, these still fit in a statement. */
const KEY_BYTES = 2 ** 21;

export type KeyedTable = keyof typeof KEYS;

export interface Replacing {
  /** For the new rows. */
  version: number;
  /** How many stored rows they replace, by the version of those. */
  replaced: Map<number, number>;
}

export function clockVersion(): number {
  return Date.now() * 1000;
}

export function keyOf(table: KeyedTable, row: object): string {
  return JSON.stringify(KEYS[table].map((column) => ((row as Record<string, string>)[column] ?? '').toWellFormed()));
}

/** The stored rows are asked, because the clock of the replica that wrote them may be ahead of this one. */
export async function prepareToReplace(
  { clickhouse }: TierContext,
  { table, domain, keys }: { table: KeyedTable; domain: string; keys: string[] },
  call: Call,
): Promise<Replacing> {
  const columns = KEYS[table].join(', ');
  const parts = KEYS[table].map((_, at) => `wanted[${at + 1}]`).join(', ');
  const replaced = new Map<number, number>();
  for (let rest = keys; rest.length > 0; ) {
    const some = takeWithin(rest, KEY_BYTES);
    rest = rest.slice(some.length);
    // One string is parsed many times faster than a list of as many keys.
    const wanted = `arrayJoin(JSONExtract(${literal(`[${some.join(',')}]`)}, 'Array(Array(String))')) AS wanted`;
    const { rows } = await clickhouse.select<{ latest: number; count: number }>(
      `SELECT latest, count() AS count FROM (
         SELECT max(version) AS latest FROM ${table}
         WHERE ${inDomain(call, domain)} AND (${columns}) IN (SELECT ${parts} FROM (SELECT ${wanted})) GROUP BY ${columns}
       ) GROUP BY latest`,
      call,
    );
    for (const { latest, count } of rows) replaced.set(latest, (replaced.get(latest) ?? 0) + count);
  }
  return { version: [...replaced.keys()].reduce((next, old) => Math.max(next, old + 1), clockVersion()), replaced };
}
