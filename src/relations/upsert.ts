import { CisternError } from '../common/errors.ts';
import { didYouMean, listNames, shorten } from '../common/text.ts';
import { nameKey } from '../schema/names.ts';
import type { LocalTable, StagedFile, StagedTable } from '../schema/table.ts';
import type { Column } from '../schema/types.ts';
import { copyToParquet } from './copy.ts';
import type { Relation, RelationColumn, Workspace } from './relation.ts';
import { scanNumbered } from './scan.ts';
import { stageAppend, writeTable } from './write.ts';

/** A number stands for that file of the base, which the upsert left alone. */
export type UpsertedTable = Omit<StagedTable, 'files'> & { files: (StagedFile | number)[] };

/** Updates the rows that match by key, where they are, and adds the others. Only files with a match are written again. */
export async function upsertTable(
  workspace: Workspace,
  relation: Relation,
  key: string[],
  base?: LocalTable,
): Promise<UpsertedTable> {
  indexesOf(key, relation.columns, 'The new rows have');
  if (!base) {
    const table = await writeTable(workspace, relation);
    await checkKeys(workspace, scanOf(table.columns, table.files), indexesOf(key, table.columns), key);
    return table;
  }
  indexesOf(key, base.columns, 'The dataset has');
  const { columns, added, rewritten, warnings } = await stageAppend(workspace, relation, base);
  const [incoming, keys] = [scanOf(columns, added), indexesOf(key, columns)];
  await checkKeys(workspace, incoming, keys, key);

  const paths = rewritten?.map(({ path }) => path) ?? base.paths;
  const files: UpsertedTable['files'] = rewritten ?? paths.map((_, index) => index);
  const stored = scanNumbered({ columns, paths });
  const matches = keys.map((index) => `old.c${index} = new.c${index}`).join(' AND ');
  const offered = new Map(relation.columns.map(({ name }, index) => [nameKey(name), index]));
  const write = (from: string, sqlOf: (index: number, name: string) => string): Promise<StagedFile[]> =>
    copyToParquet(workspace, {
      from,
      columns: columns.map((column, index) => ({ ...column, sql: sqlOf(index, nameKey(column.name)) })),
      warnings: [],
    });

  const touched = await workspace.session.rows(
    `SELECT file, count(*) FROM ${stored} AS old SEMI JOIN ${incoming} AS new ON ${matches} GROUP BY file`,
  );
  const updates = touched.length === 0 ? incoming : await withStatedNulls(workspace, relation, incoming);
  const updatedSql = (at: number, name: string): string => {
    if (!offered.has(name)) return `old.c${at}`;
    const isGiven = relation.statedNulls
      ? `new.c${at} IS NOT NULL OR list_contains(new.nulls, ${offered.get(name)})`
      : 'new.position IS NOT NULL';
    return `CASE WHEN ${isGiven} THEN new.c${at} ELSE old.c${at} END`;
  };
  for (const index of touched.map(([file]) => Number(file))) {
    const file = scanNumbered({ columns, paths: paths.slice(index, index + 1) });
    const [updated] = await write(
      `${file} AS old LEFT JOIN ${updates} AS new ON ${matches} ORDER BY old.position`,
      updatedSql,
    );
    files[index] = updated as StagedFile;
  }
  const unmatched = `${incoming} AS new ANTI JOIN ${stored} AS old ON ${matches} ORDER BY new.position`;
  const inserted = touched.length === 0 ? added : await write(unmatched, (at) => `new.c${at}`);

  const updatedRows = touched.reduce((sum, [, count]) => sum + Number(count), 0);
  const absent = base.columns.map(({ name }) => name).filter((name) => !offered.has(nameKey(name)));
  const kept = updatedRows > 0 && absent.length > 0 ? ` Updated rows keep their ${listNames(absent)}.` : '';
  const summary = `${updatedRows} row(s) were updated and ${inserted[0]?.rowCount ?? 0} added.${kept}`;
  return { columns, files: [...files, ...inserted], extendsBase: false, warnings: [...warnings, summary] };
}

/** The incoming rows with a further column, `nulls`, where their relation tells a null from an absent key. */
async function withStatedNulls(
  workspace: Workspace,
  { from, statedNulls }: Relation,
  incoming: string,
): Promise<string> {
  if (!statedNulls) return incoming;
  const columns: RelationColumn[] = [
    { name: 'nulls', type: { kind: 'array', element: { kind: 'integer' } }, sql: statedNulls },
  ];
  const stated = scanOf(columns, await copyToParquet(workspace, { from, columns, warnings: [] }));
  return `(SELECT given.*, stated.c0 AS nulls FROM ${incoming} AS given JOIN ${stated} AS stated USING (position))`;
}

function scanOf(columns: Column[], files: StagedFile[]): string {
  return scanNumbered({ columns, paths: files.map(({ path }) => path) });
}

function indexesOf(key: string[], columns: Column[], owner = 'The rows have'): number[] {
  const names = columns.map(({ name }) => name);
  return key.map((wanted) => {
    const index = names.findIndex((name) => nameKey(name) === nameKey(wanted));
    if (index !== -1) return index;
    const hint = `${didYouMean(wanted, names)}The columns are ${listNames(names)}.`;
    throw new CisternError('invalid_argument', `${owner} no column "${wanted}" for the key.`, hint);
  });
}

async function checkKeys({ session }: Workspace, scan: string, indexes: number[], key: string[]): Promise<void> {
  const parts = indexes.map((index) => `c${index}`);
  const [fault] = await session.rows(
    `SELECT ${parts.map((part) => `${part} IS NULL`).join(' OR ')} AS missing, min(position) + 1, max(position) + 1,
       concat_ws(', ', ${parts.map((part) => `${part}::VARCHAR`).join(', ')})
     FROM ${scan} GROUP BY ${parts.join(', ')} HAVING missing OR count(*) > 1 ORDER BY 2 LIMIT 1`,
  );
  if (!fault) return;
  const [missing, first, last, value] = fault;
  const cause = missing
    ? `Row ${first} has a null in the key ${listNames(key)}.`
    : `Rows ${first} and ${last} have the same key: ${shorten(String(value), 200)}.`;
  throw new CisternError('bad_data', cause, 'Send one row for each key, with a value in every key column.');
}
