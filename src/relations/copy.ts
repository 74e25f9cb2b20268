import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DuckDBMapValue, type DuckDBValue } from '@duckdb/node-api';
import { quoteName, quoteText } from '../common/sql.ts';
import { columnStats } from '../iceberg/bounds.ts';
import { fieldName } from '../iceberg/names.ts';
import type { Field } from '../schema/fields.ts';
import { newSchema } from '../schema/fields.ts';
import type { ColumnStats, LocalTable, StagedFile } from '../schema/table.ts';
import type { Relation, Workspace } from './relation.ts';
import { tableRelation } from './scan.ts';

/** A preview decodes the first page of each column. Pages this small cost no space, and do not slow a scan. */
const PAGE_BYTES = 2 ** 16;
/** DuckDB sizes its buffers for a whole row group, which is a third of the time that a small file takes. */
const SMALL_ROWS = 2048;
/** Before compression. A file can be cut only between row groups, so wide rows must not make one huge. */
const ROW_GROUP_MB = 32;

/** Rows of a file, whose damage may show only once they are read. */
export interface FileRelation extends Relation {
  /** The error to throw in place of one that reading the rows raised. */
  explainError?(error: unknown): unknown;
}

/** The SELECT that gives a relation's rows under their final names. */
export function selectRelation({ from, columns }: Relation): string {
  return `SELECT ${columns.map(({ name, sql }) => `${sql} AS ${quoteName(name)}`).join(', ')} FROM ${from}`;
}

/** Writes the rows in order as one file, or as none when there are no rows. `fields` give its columns their ids. */
export async function copyToParquet(
  workspace: Workspace,
  relation: FileRelation,
  fields: Field[],
): Promise<StagedFile | undefined> {
  // PyIceberg trips over the same names in a file as in a table's schema.
  const columns = fields.map((field) => ({ ...field, name: fieldName(field, fields, true).name }));
  const named = relation.columns.map((column, index) => ({ ...column, name: columns[index]?.name ?? column.name }));
  const path = join(workspace.directory, `${randomUUID()}.parquet`);
  const isSmall = relation.mostRows !== undefined && relation.mostRows <= SMALL_ROWS;
  const options = [
    `FORMAT parquet, FIELD_IDS {${fieldIds(columns).join(', ')}}, RETURN_STATS, DATA_PAGE_SIZE_LIMIT ${PAGE_BYTES}`,
    ...(isSmall ? [`ROW_GROUP_SIZE ${SMALL_ROWS}`] : []),
    // Under a limit in bytes, DuckDB gives each small file that it reads a row group of its own.
    ...(relation.isMerge ? [] : [`ROW_GROUP_SIZE_BYTES '${ROW_GROUP_MB}MB'`]),
  ].join(', ');
  const [[, rowCount, sizeBytes, , reported] = []] = await workspace.session
    .rows(`COPY (${selectRelation({ ...relation, columns: named })}) TO ${quoteText(path)} (${options})`)
    .catch((error: unknown) => Promise.reject(relation.explainError?.(error) ?? error));
  if (Number(rowCount) === 0) {
    await rm(path, { force: true });
    return undefined;
  }
  return { path, rowCount: Number(rowCount), sizeBytes: Number(sizeBytes), stats: fileStats(columns, reported) };
}

/** Evaluates a relation once, into rows that read the same every time. */
export async function stageTable(workspace: Workspace, relation: Relation): Promise<LocalTable> {
  const { columns } = newSchema(relation.columns);
  const file = await copyToParquet(workspace, relation, columns);
  return { columns, paths: file ? [file.path] : [] };
}

export async function stageRelation(workspace: Workspace, relation: Relation): Promise<Relation> {
  return tableRelation(await stageTable(workspace, relation), relation.warnings);
}

function fieldIds(columns: Field[]): string[] {
  return columns.map(({ name, id, children }) => {
    const nested = [`__duckdb_field_id: ${id}`, ...fieldIds(children)];
    return `${quoteName(name)}: ${children.length === 0 ? id : `{${nested.join(', ')}}`}`;
  });
}

function fileStats(columns: Field[], reported: DuckDBValue | undefined): Record<number, ColumnStats> {
  const byQuotedName = new Map(entriesOf(reported));
  const stats: Record<number, ColumnStats> = {};
  for (const { id, name, type } of columns.filter(({ children }) => children.length === 0)) {
    const figures = entriesOf(byQuotedName.get(quoteName(name))).map(([key, value]) => [key, String(value)] as const);
    const found = columnStats(type, new Map(figures));
    if (found) stats[id] = found;
  }
  return stats;
}

function entriesOf(map: DuckDBValue | undefined): [string, DuckDBValue][] {
  return map instanceof DuckDBMapValue ? map.entries.map(({ key, value }) => [String(key), value]) : [];
}
