import { columnStats, isBelow } from '../iceberg/bounds.ts';
import type { Field } from '../schema/fields.ts';
import type { ColumnStats, StagedFile } from '../schema/table.ts';
import { isFloat } from './exact-cast.ts';
import { pathList } from './scan.ts';
import type { Session } from './session.ts';

type Stats = StagedFile['stats'];

/** What a file's footer says of each row group, in Iceberg's terms. */
export async function readGroupStats(session: Session, { path }: StagedFile, columns: Field[]): Promise<Stats[]> {
  const leavesOf = (field: Field): Field[] =>
    field.children.length === 0 ? [field] : field.children.flatMap(leavesOf);
  const leaves = columns.flatMap(leavesOf);
  const rows = await session.rows(
    `SELECT row_group_id, column_id, stats_null_count, stats_min_value, stats_max_value FROM parquet_metadata(${pathList([path])})`,
  );
  const groups: Stats[] = [];
  for (const [group, leaf, nulls, min, max] of rows) {
    const field = leaves[Number(leaf)];
    if (!field) continue;
    // Bytes are shown here as escaped text, which is no bound.
    const figures = Object.entries({ null_count: nulls, ...(field.type.kind !== 'varbinary' && { min, max }) });
    const reported = new Map(
      figures.flatMap(([key, value]) => (value === null ? [] : [[key, String(value)] as const])),
    );
    const stats = columnStats(field.type, reported);
    groups[Number(group)] ??= {};
    if (stats) (groups[Number(group)] as Stats)[field.id] = stats;
  }
  return groups;
}

/** The stats of some of a file's row groups. Where a group lacks a bound, that of the whole file still holds. */
export function statsOfGroups(whole: StagedFile, columns: Field[], groups: { rows: number; stats: Stats }[]): Stats {
  const merged: Stats = {};
  for (const { id, type } of columns) {
    const overall = whole.stats[id];
    const parts = groups.flatMap(({ rows, stats }) => (stats[id] ? { ...stats[id], rows } : []));
    if (!overall || parts.length < groups.length) continue;
    const stats: ColumnStats = { nulls: parts.reduce((sum, part) => sum + part.nulls, 0) };
    if (overall.nans === 0) stats.nans = 0;
    const valued = parts.filter(({ nulls, rows }) => nulls < rows);
    for (const side of ['lower', 'upper'] as const) {
      // A NaN anywhere puts the bounds in doubt, and then the whole file has none.
      if (valued.length === 0 || (isFloat(type) && overall[side] === undefined)) continue;
      const bounds = valued.flatMap((part) => part[side] ?? overall[side] ?? []);
      if (bounds.length < valued.length) continue;
      stats[side] = bounds.reduce((a, b) => (isBelow(type, a, b) === (side === 'lower') ? a : b));
    }
    merged[id] = stats;
  }
  return merged;
}
