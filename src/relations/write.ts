import { evolveTo, NO_COLUMNS } from '../schema/evolve.ts';
import type { Field, Schema } from '../schema/fields.ts';
import { targetFileBytes } from '../schema/file-size.ts';
import type { StagedFile, StagedTable } from '../schema/table.ts';
import { copyToParquet } from './copy.ts';
import type { Relation, Workspace } from './relation.ts';

export { selectRelation } from './copy.ts';

/** A file that has grown a little is left whole, so that edits do not leave slivers. */
const SPLIT_ABOVE = 1.5;

/** The table that files are written for. */
export interface FileLayout {
  columns: Field[];
  /** Of the files that it has already. */
  sizeBytes: number;
}

/** Writes a relation as a whole table, which takes the place of one with the `previous` schema. It is evaluated once. */
export async function writeTable(
  workspace: Workspace,
  relation: Relation,
  previous: Schema = NO_COLUMNS,
): Promise<StagedTable> {
  const schema = evolveTo(previous, relation.columns);
  const files = await writeFiles(workspace, relation, { ...schema, sizeBytes: 0 });
  return { ...schema, files, warnings: relation.warnings };
}

/** Writes the rows in order, as files of bounded size. */
export async function writeFiles(workspace: Workspace, relation: Relation, layout: FileLayout): Promise<StagedFile[]> {
  const whole = await copyToParquet(workspace, relation, layout.columns);
  if (!whole) return [];
  const targetBytes = targetFileBytes(Math.max(layout.sizeBytes, whole.sizeBytes));
  if (whole.sizeBytes <= SPLIT_ABOVE * targetBytes) return [whole];
  const { splitFile } = await import('./split.ts');
  return splitFile(workspace.session, whole, layout.columns, targetBytes);
}
