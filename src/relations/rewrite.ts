import type { LocalTable, StagedFile } from '../schema/table.ts';
import { stageTable } from './copy.ts';
import type { Relation, RelationColumn, Workspace } from './relation.ts';
import { scanNumbered, scanTable, tableRelation } from './scan.ts';
import type { FileLayout } from './write.ts';
import { writeFiles } from './write.ts';

/** New files in place of a run of a table's files, which are given by their indexes. */
export interface StagedRewrite {
  replaces: number[];
  files: StagedFile[];
}

/** Writes each run of files again, with the rows that `rowsOf` makes of it. Every change of stored rows comes down to this. */
export async function rewriteFiles(
  workspace: Workspace,
  table: LocalTable,
  runs: number[][],
  layout: FileLayout,
  rowsOf: (run: LocalTable, indexes: number[]) => Relation,
): Promise<StagedRewrite[]> {
  const rewrites: StagedRewrite[] = [];
  for (const replaces of runs) {
    const run = { ...table, paths: replaces.flatMap((index) => table.paths[index] ?? []) };
    rewrites.push({ replaces, files: await writeFiles(workspace, rowsOf(run, replaces), layout) });
  }
  return rewrites;
}

/** Where the stored row `old` lies. */
export const PLACE = ['file', 'position'].map(
  (name): RelationColumn => ({ name, type: { kind: 'bigint' }, sql: `old.${name}::BIGINT` }),
);

export interface Matches {
  /** A FROM item with the columns that were asked for, then `file` and `position` of the stored row. */
  from: string;
  rowCount: number;
  /** Each file with a match, as a run of its own. */
  runs: number[][];
}

/**
 * Finds the stored rows to change, once. `from` calls them `old`, as `scanNumbered` gives them. The matches are sorted by
 * file, so that rewriting one file reads only its own.
 */
export async function stageMatches(workspace: Workspace, from: string, extra: RelationColumn[] = []): Promise<Matches> {
  const columns = [...extra, ...PLACE];
  const found = await stageTable(workspace, { from, columns, warnings: [] });
  const counts = await workspace.session.rows(
    `SELECT file, count(*) FROM ${scanTable(found)} GROUP BY file ORDER BY file`,
  );
  // A join and a sort can each spill to disk, but in one statement they run out of memory.
  const sorted = { ...tableRelation(found), from: `${scanTable(found)} ORDER BY file` };
  const scan = scanTable(counts.length > 1 ? await stageTable(workspace, sorted) : found);
  return {
    from: scan,
    rowCount: counts.reduce((sum, [, count]) => sum + Number(count), 0),
    runs: counts.map(([file]) => [Number(file)]),
  };
}

/** A file's rows as `old` and in order, each beside its match as `new`, if it has one. */
export function besideMatches(file: LocalTable, [index]: number[], matches: Matches, where = 'true'): string {
  return `${scanNumbered(file)} AS old LEFT JOIN (FROM ${matches.from} WHERE file = ${index}) AS new
    ON old.position = new.position WHERE ${where} ORDER BY old.position`;
}
