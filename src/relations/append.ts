import { evolveTo, isPromotion } from '../schema/evolve.ts';
import type { Schema } from '../schema/fields.ts';
import { presentNames, reshape, type Shape } from '../schema/shape.ts';
import type { LocalTable, StagedFile } from '../schema/table.ts';
import { conformTo } from './conform.ts';
import { checkColumnCount } from './limits.ts';
import type { Note } from './notes.ts';
import { toWarnings } from './notes.ts';
import type { Relation, Workspace } from './relation.ts';
import { rewriteFiles } from './rewrite.ts';
import { tableRelation } from './scan.ts';
import { sortRelation } from './sort.ts';
import { Prober } from './values.ts';
import { widenColumns } from './widen.ts';
import type { FileLayout } from './write.ts';
import { writeFiles } from './write.ts';

/** The table that rows are added to. */
export type BaseTable = LocalTable & Shape & FileLayout;

export interface StagedAppend extends Shape {
  added: StagedFile[];
  /** The base's rows, where its own files cannot be read as the new columns. */
  rewritten?: StagedFile[];
  warnings: string[];
}

/** Writes a relation's rows in the columns of `base`, which widen where they must. It is evaluated once. */
export async function stageAppend(
  workspace: Workspace,
  given: Relation,
  base: BaseTable,
  { sorts } = { sorts: true },
): Promise<StagedAppend> {
  const relation = underPresentNames(given, base);
  const stored = new Prober(workspace, tableRelation(base), { repeatable: true });
  const offered = new Prober(workspace, relation, { repeatable: false });
  const notes: Note[] = [];
  const widened = await widenColumns(stored.columns(), offered.columns(), notes);
  checkColumnCount(widened.length);
  const schema = reshape(base, evolveTo(base, widened));
  const layout = { ...schema, sizeBytes: base.sizeBytes };
  const rows = sortRelation(conformTo(offered.relation, widened), sorts ? schema.traits.sortBy : []);
  const added = await writeFiles(workspace, rows, layout);
  // The first rows of a table add every column, which is not worth a word.
  const warnings = [...relation.warnings, ...toWarnings(base.columns.length > 0 ? notes : [])];
  if (keepsFiles(base, schema)) return { ...schema, added, warnings };
  const all = [...base.paths.keys()];
  const [rewrite] = await rewriteFiles(workspace, base, [all], layout, (run) => conformTo(tableRelation(run), widened));
  return { ...schema, added, rewritten: rewrite?.files, warnings };
}

/** Rows that come under a column's former name land in that column. */
export function underPresentNames(relation: Relation, { traits }: Shape): Relation {
  const names = presentNames(
    traits,
    relation.columns.map(({ name }) => name),
  );
  const columns = relation.columns.map((column, index) => ({ ...column, name: names[index] ?? column.name }));
  const notes = relation.columns.flatMap(({ name }, index) =>
    name === names[index] ? [] : { column: name, text: `stored under its present name, "${names[index]}"` },
  );
  return { ...relation, columns, warnings: [...relation.warnings, ...toWarnings(notes)] };
}

function keepsFiles(before: Schema, after: Schema): boolean {
  return before.columns.every(({ type }, index) => isPromotion(type, after.columns[index]?.type ?? type));
}
