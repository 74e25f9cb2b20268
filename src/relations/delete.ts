import type { LocalTable } from '../schema/table.ts';
import { packed } from './nested-sql.ts';
import type { Workspace } from './relation.ts';
import type { StagedRewrite } from './rewrite.ts';
import { besideMatches, rewriteFiles, stageMatches } from './rewrite.ts';
import { scanNumbered } from './scan.ts';
import type { FileLayout } from './write.ts';

export interface Deletion {
  /** The files that may hold such rows. */
  table: LocalTable & FileLayout;
  /** Some columns of the rows to delete. */
  doomed: LocalTable;
  rowCount: number;
}

/**
 * Writes the files that hold doomed rows again, without them. Stored rows are found by their values, which finds every
 * doomed row, and perhaps others that look the same. So it gives nothing unless it finds exactly `rowCount`.
 */
export async function deleteRows(
  workspace: Workspace,
  { table, doomed, rowCount }: Deletion,
): Promise<StagedRewrite[] | undefined> {
  const keyOf = (side: string): string => packed(doomed.columns.map((_, index) => `${side}.c${index}`));
  const stored = scanNumbered({ ...table, columns: doomed.columns });
  const matches = await stageMatches(
    workspace,
    `${stored} AS old SEMI JOIN ${scanNumbered(doomed)} AS doomed ON ${keyOf('old')} = ${keyOf('doomed')}`,
  );
  if (matches.rowCount !== rowCount) return undefined;
  return rewriteFiles(workspace, table, matches.runs, table, (file, indexes) => ({
    from: besideMatches(file, indexes, matches, 'new.position IS NULL'),
    columns: table.columns.map((column, index) => ({ ...column, sql: `old.c${index}` })),
    warnings: [],
  }));
}
