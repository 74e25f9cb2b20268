import { type DuckDBType, DuckDBTypeId, type DuckDBValue } from '@duckdb/node-api';
import type { Json } from '../../../common/json.ts';
import type { Preview, Window } from '../../engine.ts';
import { buildPreview } from '../../preview.ts';
import type { QueryRows, TableRows } from '../rows.ts';
import { openQuery } from './query.ts';
import { tableRelation } from './relations.ts';
import type { Session } from './session.ts';
import { previewTypeName, valueJson } from './values.ts';

const WIDE_INTEGERS = [DuckDBTypeId.HUGEINT, DuckDBTypeId.UHUGEINT, DuckDBTypeId.UBIGINT, DuckDBTypeId.BIGNUM];

export async function previewRows(session: Session, rows: QueryRows | TableRows, window: Window): Promise<Preview> {
  const { from, columns } = rows.kind === 'query' ? await openQuery(session, rows) : tableRelation(rows);
  // One row more than the limit shows whether any were left out.
  const result = await session.connection.run(
    `SELECT ${columns.map((column) => column.sql).join(', ')} FROM ${from} LIMIT ${window.limit + 1} OFFSET ${window.offset}`,
  );
  try {
    const types = result.columnTypes();
    const values = await result.getRows();
    const asDecimal = types.map((type, index) => WIDE_INTEGERS.includes(type.typeId) && passesBigint(values, index));
    const header = types.map((type, index) => ({
      name: columns[index]?.name ?? '',
      type: asDecimal[index] ? 'decimal(38,0)' : previewTypeName(type),
    }));
    return buildPreview(header, jsonRows(values, types, asDecimal), window);
  } finally {
    result.closeSync();
  }
}

/** A sum is shown as the type that a derived dataset would store. */
function passesBigint(rows: DuckDBValue[][], index: number): boolean {
  return rows.some(({ [index]: value }) => typeof value === 'bigint' && BigInt.asIntN(64, value) !== value);
}

function* jsonRows(rows: DuckDBValue[][], types: DuckDBType[], asDecimal: boolean[]): Iterable<Json[]> {
  for (const row of rows) {
    yield types.map((type, index) => {
      const value = row[index] ?? null;
      return asDecimal[index] && value !== null ? String(value) : valueJson(value, type);
    });
  }
}
