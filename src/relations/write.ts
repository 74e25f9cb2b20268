import type { LocalTable, StagedFile, StagedTable } from '../schema/table.ts';
import { type ColumnType, duckdbType } from '../schema/types.ts';
import { conformTo } from './conform.ts';
import { copyToParquet } from './copy.ts';
import { checkColumnCount } from './limits.ts';
import { type Note, toWarnings } from './notes.ts';
import type { Relation, Workspace } from './relation.ts';
import { tableRelation } from './scan.ts';
import { Prober } from './values.ts';
import { widenColumns } from './widen.ts';

export { selectRelation } from './copy.ts';

/** Writes a relation as a new table, or as an append to `base`. The relation is evaluated once. */
export async function writeTable(workspace: Workspace, relation: Relation, base?: LocalTable): Promise<StagedTable> {
  if (base) {
    const { columns, added, rewritten, warnings } = await stageAppend(workspace, relation, base);
    return { columns, files: [...(rewritten ?? []), ...added], extendsBase: !rewritten, warnings };
  }
  return {
    columns: relation.columns.map(({ name, type }) => ({ name, type })),
    files: await copyToParquet(workspace, relation),
    extendsBase: false,
    warnings: relation.warnings,
  };
}

export interface StagedAppend extends Pick<StagedTable, 'columns' | 'warnings'> {
  added: StagedFile[];
  /** The base's rows, where its own files cannot be read as the new columns. */
  rewritten?: StagedFile[];
}

export async function stageAppend(workspace: Workspace, relation: Relation, base: LocalTable): Promise<StagedAppend> {
  const stored = new Prober(workspace, tableRelation(base), { repeatable: true });
  const offered = new Prober(workspace, relation, { repeatable: false });
  const notes: Note[] = [];
  const columns = await widenColumns(stored.columns(), offered.columns(), notes);
  checkColumnCount(columns.length);
  const extendsBase = base.columns.every(({ type }, index) => isPromotion(type, columns[index]?.type ?? type));
  const added = await copyToParquet(workspace, conformTo(offered.relation, columns));
  const rewritten = extendsBase ? undefined : await copyToParquet(workspace, conformTo(stored.relation, columns));
  return {
    columns,
    added,
    rewritten,
    warnings: [...relation.warnings, ...toWarnings(notes)],
  };
}

/** Whether Iceberg lets files written as one type be read as the other. */
function isPromotion(from: ColumnType, to: ColumnType): boolean {
  if (duckdbType(from) === duckdbType(to)) return true;
  if (from.kind === 'decimal' && to.kind === 'decimal') return from.scale === to.scale && from.precision < to.precision;
  return (from.kind === 'integer' && to.kind === 'bigint') || (from.kind === 'real' && to.kind === 'double');
}
