import type { DuckDBValue } from '@duckdb/node-api';
import type { Json } from '../../common/json.ts';
import { quoteName } from '../../common/sql.ts';
import { shorten } from '../../common/text.ts';
import { valueJson } from '../../formats/preview/duckdb-values.ts';
import { scanTable } from '../../relations/scan.ts';
import type { Session } from '../../relations/session.ts';
import type { LocalTable } from '../../schema/table.ts';
import { childrenOf } from '../../schema/types.ts';

const COMMON_VALUES = 5;
const LONGEST_VALUE = 80;

/** Exact figures, by column index. One column at a time, so that a count of distinct values can spill to disk. */
export async function profileColumns(
  session: Session,
  table: LocalTable,
  indexes: number[],
): Promise<Record<number, ColumnProfile>> {
  const profiles: Record<number, ColumnProfile> = {};
  for (const [index, column] of [...table.columns.entries()].filter(([at]) => indexes.includes(at))) {
    const { name, type } = column;
    const shown = childrenOf(type).length === 0 ? 'v' : 'NULL::INTEGER';
    const reader = await session.connection.runAndReadAll(
      `SELECT coalesce(sum(n) FILTER (v IS NULL), 0), count(v), min(${shown}), max(${shown}),
         max_by({value: ${shown}, count: n}, n, ${COMMON_VALUES}) FILTER (${shown} IS NOT NULL AND n > 1)
       FROM (SELECT ${quoteName(name)} AS v, count(*) AS n FROM ${scanTable(table.byPosition ? table : { ...table, columns: [column] })} GROUP BY 1)`,
    );
    const [row = []] = reader.getRows();
    const [nulls, distinct, min = null, max = null, common] = row.map((value: DuckDBValue, at) =>
      valueJson(value, reader.columnType(at)),
    );
    profiles[index] = {
      name,
      nulls: Number(nulls),
      distinct: Number(distinct),
      min: brief(min),
      max: brief(max),
      common: ((common ?? []) as ColumnProfile['common']).map(({ value, count }) => ({ value: brief(value), count })),
    };
  }
  return profiles;
}

function brief(value: Json): Json {
  return typeof value === 'string' ? shorten(value, LONGEST_VALUE) : value;
}

/** Nested columns have no bounds and no common values. */
export type ColumnProfile = {
  name: string;
  nulls: number;
  distinct: number;
  min: Json;
  max: Json;
  common: { value: Json; count: number }[];
};
