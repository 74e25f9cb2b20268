import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../common/errors.ts';
import type { ImportedRows } from '../../formats/routine/import.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { tableRelation } from '../../relations/scan.ts';
import { storableRelation } from '../../relations/storable.ts';
import { type Shape, withImports } from '../../schema/shape.ts';
import type { QueryRows, RowSource, SourceRows } from '../rows.ts';
import { openQuery } from './query.ts';
import { resultRelation } from './result.ts';

const OVERFLOW = /Conversion Error|out of range/i;

type Use<Result> = (workspace: Workspace, relation: Relation) => Promise<Result>;

/** Opens any kind of rows as a typed relation, for `use` to write. */
export async function withRelation<Result>(workspace: Workspace, rows: RowSource, use: Use<Result>): Promise<Result> {
  switch (rows.kind) {
    case 'query':
      return withQuery(workspace, rows, use);
    case 'table':
      return use(workspace, tableRelation(rows.table));
    case 'result':
      return use(workspace, resultRelation(rows));
    case 'source':
      return use(workspace, (await openSource(workspace, rows)).relation);
  }
}

/** The same for rows that go into a dataset, whose shape then remembers the file that they came from. */
export async function withImport<Staged extends Shape>(
  workspace: Workspace,
  rows: RowSource,
  stage: Use<Staged>,
): Promise<Staged> {
  if (rows.kind !== 'source') return withRelation(workspace, rows, stage);
  const { relation, imports } = await openSource(workspace, rows);
  const staged = await stage(workspace, relation);
  return imports ? withImports(staged, imports) : staged;
}

async function openSource(workspace: Workspace, { source, hints }: SourceRows): Promise<ImportedRows> {
  const { importSource } = await import('../../formats/routine/import.ts');
  return importSource(workspace, source, hints);
}

/**
 * DuckDB sums integers in 128 bits, which Iceberg lacks. Nearly every such sum fits a bigint, the type that callers
 * expect; when one does not, the query runs again with that column as a decimal.
 */
async function withQuery<Result>(workspace: Workspace, rows: QueryRows, use: Use<Result>): Promise<Result> {
  const { from, columns } = await openQuery(workspace.session, rows);
  const narrow = await storableRelation(workspace, from, columns, { wideIntegers: 'bigint' });
  try {
    return await use(workspace, narrow);
  } catch (error) {
    if (!OVERFLOW.test(messageOf(error))) throw error;
    const wide = await storableRelation(workspace, from, columns, { wideIntegers: 'decimal' });
    const widened = await widenOverflowing(workspace, narrow, wide);
    if (!widened) throw error;
    const directory = join(workspace.directory, 'wide');
    await mkdir(directory);
    return use({ ...workspace, directory }, widened);
  }
}

/** `narrow` with the columns that overflow taken from `wide`, or nothing when none does. */
async function widenOverflowing(
  { session }: Workspace,
  narrow: Relation,
  wide: Relation,
): Promise<Relation | undefined> {
  const checks = wide.columns.map(({ sql }, index) => {
    const narrowSql = narrow.columns[index]?.sql;
    return sql === narrowSql ? 'false' : `bool_or(${sql} IS NOT NULL AND TRY(${narrowSql}) IS NULL)`;
  });
  if (checks.every((check) => check === 'false')) return undefined;
  const [overflows = []] = await session.rows(`SELECT ${checks.join(', ')} FROM ${narrow.from}`);
  if (!overflows.includes(true)) return undefined;
  const columns = narrow.columns.map((column, index) => (overflows[index] ? (wide.columns[index] ?? column) : column));
  return { ...narrow, columns };
}
