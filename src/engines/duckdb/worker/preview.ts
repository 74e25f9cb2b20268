import { type DuckDBDataChunk, type DuckDBType, DuckDBTypeId } from '@duckdb/node-api';
import type { Json } from '../../../common/json.ts';
import type { Relation } from '../../../ingest/relation.ts';
import { scanNumbered, tableRelation } from '../../../ingest/scan.ts';
import type { LocalTable } from '../../../schema/table.ts';
import type { ColumnType } from '../../../schema/types.ts';
import type { Preview, Window } from '../../engine.ts';
import { buildPreview, LONGEST_NEEDED } from '../../preview.ts';
import type { QueryRows, TableRows } from '../rows.ts';
import { openQuery } from './query.ts';
import { chunksOf, type Session } from './session.ts';
import { previewTypeName, valueJson } from './values.ts';

const WIDE_INTEGERS = [DuckDBTypeId.HUGEINT, DuckDBTypeId.UHUGEINT, DuckDBTypeId.UBIGINT, DuckDBTypeId.BIGNUM];

export async function previewRows(session: Session, rows: QueryRows | TableRows, window: Window): Promise<Preview> {
  const { from, columns } =
    rows.kind === 'query' ? limited(await openQuery(session, rows), window) : tableWindow(rows.table, window);
  // A hundred huge cells would fill the worker's memory, only to be shortened.
  const selected = columns.map(({ sql, type }) => (hasPrefix(type) ? `${sql}[:${LONGEST_NEEDED}]` : sql));
  const result = await session.connection.run(`SELECT ${selected.join(', ')} FROM ${from}`);
  try {
    const types = result.columnTypes();
    const chunks = chunksOf(result);
    const asDecimal = types.map((type, index) => WIDE_INTEGERS.includes(type.typeId) && passesBigint(chunks, index));
    const header = types.map((type, index) => ({
      name: columns[index]?.name ?? '',
      type: asDecimal[index] ? 'decimal(38,0)' : previewTypeName(type),
    }));
    return buildPreview(header, jsonRows(chunks, types, asDecimal), window);
  } finally {
    result.closeSync();
  }
}

/** One row more than the limit shows whether any were left out. */
function limited<Rows extends { from: string }>(rows: Rows, { limit, offset }: Window): Rows {
  return { ...rows, from: `${rows.from} LIMIT ${limit + 1} OFFSET ${offset}` };
}

/**
 * With a limit, each thread would start on a row group of its own, so one file is cut by position instead. The two must
 * not be combined: DuckDB's planner fails on that.
 */
function tableWindow(table: LocalTable, window: Window): Pick<Relation, 'from' | 'columns'> {
  if (table.paths.length !== 1) return limited(tableRelation(table), window);
  return {
    from: `${scanNumbered(table)} WHERE position BETWEEN ${window.offset} AND ${window.offset + window.limit}`,
    columns: table.columns.map((column, index) => ({ ...column, sql: `c${index}` })),
  };
}

/** Whether a slice of a value has the same type, and starts with the same JSON. */
function hasPrefix(type: DuckDBType | ColumnType): boolean {
  if ('kind' in type) return ['varchar', 'varbinary', 'array'].includes(type.kind);
  return !type.alias && [DuckDBTypeId.VARCHAR, DuckDBTypeId.BLOB, DuckDBTypeId.LIST].includes(type.typeId);
}

/** A sum is shown as the type that a derived dataset would store. */
function passesBigint(chunks: DuckDBDataChunk[], column: number): boolean {
  return chunks
    .flatMap((chunk) => chunk.getColumnValues(column))
    .some((value) => typeof value === 'bigint' && BigInt.asIntN(64, value) !== value);
}

/** Rows enter JavaScript one at a time, since a full reply may need only the first few. */
function* jsonRows(chunks: DuckDBDataChunk[], types: DuckDBType[], asDecimal: boolean[]): Iterable<Json[]> {
  for (const chunk of chunks) {
    for (let row = 0, count = chunk.rowCount; row < count; row += 1) {
      yield chunk
        .getRowValues(row)
        .map((value, index) => (asDecimal[index] && value !== null ? String(value) : valueJson(value, types[index])));
    }
  }
}
