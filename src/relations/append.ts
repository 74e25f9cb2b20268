import { evolveTo, isPromotion } from '../schema/evolve.ts';
import type { Schema } from '../schema/fields.ts';
import type { LocalTable, StagedFile } from '../schema/table.ts';
import { conformTo } from './conform.ts';
import { checkColumnCount } from './limits.ts';
import type { Note } from './notes.ts';
import { toWarnings } from './notes.ts';
import type { Relation, Workspace } from './relation.ts';
import { rewriteFiles } from './rewrite.ts';
import { tableRelation } from './scan.ts';
import { Prober } from './values.ts';
import { widenColumns } from './widen.ts';
import type { FileLayout } from './write.ts';
import { writeFiles } from './write.ts';

/** The table that rows are added to. */
export type BaseTable = LocalTable & Schema & FileLayout;

export interface StagedAppend extends Schema {
  added: StagedFile[];
  /** The base's rows, where its own files cannot be read as the new columns. */
  rewritten?: StagedFile[];
  warnings: string[];
}

/** Writes a relation's rows in the columns of `base`, which widen where they must. It is evaluated once. */
export async function stageAppend(workspace: Workspace, relation: Relation, base: BaseTable): Promise<StagedAppend> {
  const stored = new Prober(workspace, tableRelation(base), { repeatable: true });
  const offered = new Prober(workspace, relation, { repeatable: false });
  const notes: Note[] = [];
  const widened = await widenColumns(stored.columns(), offered.columns(), notes);
  checkColumnCount(widened.length);
  const schema = evolveTo(base, widened);
  const layout = { ...schema, sizeBytes: base.sizeBytes };
  const added = await writeFiles(workspace, conformTo(offered.relation, widened), layout);
  // The first rows of a table add every column, which is not worth a word.
  const warnings = [...relation.warnings, ...toWarnings(base.columns.length > 0 ? notes : [])];
  if (keepsFiles(base, schema)) return { ...schema, added, warnings };
  const all = [...base.paths.keys()];
  const [rewrite] = await rewriteFiles(workspace, base, [all], layout, (run) => conformTo(tableRelation(run), widened));
  return { ...schema, added, rewritten: rewrite?.files, warnings };
}

function keepsFiles(before: Schema, after: Schema): boolean {
  return before.columns.every(({ type }, index) => isPromotion(type, after.columns[index]?.type ?? type));
}
