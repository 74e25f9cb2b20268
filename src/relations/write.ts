import { evolveTo } from '../schema/evolve.ts';
import type { Field } from '../schema/fields.ts';
import { targetFileBytes } from '../schema/file-size.ts';
import { NO_SHAPE, reshape, type Shape, type Traits, withoutLeftovers } from '../schema/shape.ts';
import type { StagedFile, StagedTable } from '../schema/table.ts';
import { copyToParquet } from './copy.ts';
import type { Relation, Workspace } from './relation.ts';
import { sortRelation } from './sort.ts';

export { selectRelation } from './copy.ts';

/** A file that has grown a little is left whole, so that edits do not leave slivers. */
const SPLIT_ABOVE = 1.5;

/** The table that files are written for. */
export interface FileLayout {
  columns: Field[];
  /** Of the files that it has already. */
  sizeBytes: number;
  traits?: Traits;
}

/** Writes a relation as a whole table, which takes the place of one with the `previous` shape. It is evaluated once. */
export async function writeTable(
  workspace: Workspace,
  relation: Relation,
  previous: Shape = NO_SHAPE,
  sortBy?: string[],
): Promise<StagedTable> {
  const shape = withoutLeftovers(reshape(previous, evolveTo(previous, relation.columns), sortBy));
  const files = await writeFiles(workspace, sortRelation(relation, shape.traits.sortBy), { ...shape, sizeBytes: 0 });
  return { ...shape, files, warnings: relation.warnings };
}

/** Writes the rows in order, as files of bounded size. */
export async function writeFiles(workspace: Workspace, relation: Relation, layout: FileLayout): Promise<StagedFile[]> {
  const whole = await copyToParquet(workspace, relation, layout.columns);
  if (!whole) return [];
  const targetBytes = targetFileBytes(Math.max(layout.sizeBytes, whole.sizeBytes), layout.traits);
  if (whole.sizeBytes <= SPLIT_ABOVE * targetBytes) return [whole];
  const { splitFile } = await import('./split.ts');
  return splitFile(workspace.session, whole, layout.columns, targetBytes);
}
