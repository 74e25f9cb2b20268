import { listNames } from '../common/text.ts';

/** Something that was done to a column's values, in words that follow its name. */
export interface Note {
  column: string;
  text: string;
}

/** One warning for each thing done, however many columns it was done to. */
export function toWarnings(notes: Note[]): string[] {
  const columnsByText = new Map<string, Set<string>>();
  for (const { column, text } of notes) columnsByText.set(text, (columnsByText.get(text) ?? new Set()).add(column));
  return [...columnsByText].map(
    ([text, columns]) => `${columns.size === 1 ? 'Column' : 'Columns'} ${listNames([...columns])}: ${text}.`,
  );
}
