import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../common/errors.ts';
import { quoteName } from '../../../common/sql.ts';
import type { Relation, Workspace } from '../../../ingest/relation.ts';
import { scanTable } from '../../../ingest/scan.ts';
import { storableRelation } from '../../../ingest/storable.ts';
import type { QueryRows, Rows, TableRows } from '../rows.ts';
import { openQuery } from './query.ts';

type Use<Result> = (workspace: Workspace, relation: Relation) => Promise<Result>;

/** Opens any kind of rows as a typed relation, for `use` to write. */
export async function withRelation<Result>(workspace: Workspace, rows: Rows, use: Use<Result>): Promise<Result> {
  switch (rows.kind) {
    case 'query':
      return withQuery(workspace, rows, use);
    case 'table':
      return use(workspace, tableRelation(rows));
    case 'source': {
      const { readSource } = await import('../../../ingest/source.ts');
      return use(workspace, await readSource(workspace, rows.source, rows.hints));
    }
  }
}

export function tableRelation({ table }: TableRows): Relation {
  const columns = table.columns.map((column) => ({ ...column, sql: quoteName(column.name) }));
  return { from: scanTable(table), columns, warnings: [] };
}

/**
 * DuckDB sums integers in 128 bits, which Iceberg lacks. Nearly every such sum fits a bigint, the type that callers
 * expect; when one does not, the query runs again into a decimal.
 */
async function withQuery<Result>(workspace: Workspace, rows: QueryRows, use: Use<Result>): Promise<Result> {
  const { from, columns } = await openQuery(workspace.session, rows);
  const narrow = await storableRelation(workspace, from, columns, { wideIntegers: 'bigint' });
  try {
    return await use(workspace, narrow);
  } catch (error) {
    const wide = await storableRelation(workspace, from, columns, { wideIntegers: 'decimal' });
    const differs = JSON.stringify(wide.columns) !== JSON.stringify(narrow.columns);
    if (!differs || !/Conversion Error|out of range/i.test(messageOf(error))) throw error;
    const directory = join(workspace.directory, 'wide');
    await mkdir(directory);
    return use({ ...workspace, directory }, wide);
  }
}
