import { CisternError } from '../../../common/errors.ts';
import { shorten } from '../../../common/text.ts';
import { toWarnings } from '../../../relations/notes.ts';
import type { Relation, RelationColumn, Workspace } from '../../../relations/relation.ts';
import { cellSql } from '../../../schema/values-sql.ts';
import { typedCell } from './cells.ts';
import { inGroups } from './groups.ts';
import { excelLengthSql } from './text.ts';

export interface SheetColumn {
  name: string;
  /** A DuckDB expression for what the cell holds. */
  value: string;
  kind: 'text' | 'boolean' | 'number';
  format: string;
  /** In characters. A number or date that is wider than its column shows as ####. */
  width: number;
  note?: string;
}

const MAX_CELL_LENGTH = 32_767;
const MIN_WIDTH = 8;
const MAX_WIDTH = 60;

/** Chooses one kind of cell for each column, from all its values, so that it sorts and sums as a whole. */
export async function planSheet(
  { session }: Workspace,
  { from, columns }: Relation,
): Promise<{ columns: SheetColumn[]; warnings: string[] }> {
  const surveys = columns.map(({ sql, type }) => {
    const cell = typedCell(sql, type);
    const changed = cell?.changed?.sql ?? 'false';
    const fractional = `CASE WHEN ${changed} THEN false ELSE ${cell?.fractional ?? 'false'} END`;
    return `max(${excelLengthSql(textSql({ sql, type }))}), bool_or(${changed}), bool_or(${fractional})`;
  });
  const found: unknown[] = [];
  for (const group of inGroups(surveys)) {
    found.push(...(await session.rows(`SELECT ${group.join(', ')} FROM ${from}`)).flat());
  }
  const planned = columns.map((column, index) => {
    const [length, changed, fractional] = found.slice(index * 3, index * 3 + 3);
    return planColumn(column, { length: Number(length), changed: changed === true, fractional: fractional === true });
  });
  const notes = planned.flatMap(({ name, note }) => (note ? [{ column: name, text: note }] : []));
  return { columns: planned, warnings: toWarnings(notes) };
}

function planColumn(
  column: RelationColumn,
  found: { length: number; changed: boolean; fractional: boolean },
): SheetColumn {
  const { name, sql, type } = column;
  const length = Math.max(found.length, name.length);
  if (length > MAX_CELL_LENGTH) {
    throw new CisternError(
      'limit_exceeded',
      `Column "${shorten(name, 128)}" has a cell of ${length} characters, and an xlsx cell holds at most ${MAX_CELL_LENGTH}.`,
      'Export as csv or parquet, or shorten the column with sql.',
    );
  }
  const sized = { name, width: Math.min(Math.max(length, MIN_WIDTH), MAX_WIDTH) + 2 };
  // The text format keeps a cell from becoming a formula when someone edits it.
  const text: SheetColumn = { ...sized, kind: 'text', value: textSql(column), format: '@' };
  const cell = typedCell(sql, type);
  if (!cell) return text;
  if (found.changed) return { ...text, note: `written as text, because Excel would change ${cell.changed?.values}` };
  return {
    ...sized,
    kind: type.kind === 'boolean' ? 'boolean' : 'number',
    value: cell.value,
    format: cell.format + (found.fractional ? '.000' : ''),
    ...(type.kind === 'timestamptz' && { note: 'written in UTC, because Excel has no time zones' }),
  };
}

function textSql({ sql, type }: Omit<RelationColumn, 'name'>): string {
  return `CAST(${cellSql(sql, type)} AS VARCHAR)`;
}
