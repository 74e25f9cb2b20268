import { shorten } from '../../common/text.ts';

/** A row of a CSV file or of a sheet that is not blank. */
export interface Row {
  /** Null where there is nothing between the delimiters, not even quotes. */
  cells: (string | null)[];
  line: number;
  /** The blank rows just above it. */
  gap: number;
  /** The first and last column of each run of merged cells. */
  spans?: [first: number, last: number][] | undefined;
}

const ROWS_QUOTED = 3;

export function textAt({ cells }: Row, column: number): string {
  return cells[column]?.trim() ?? '';
}

export function filledColumns(row: Row): number[] {
  return [...row.cells.keys()].filter((column) => textAt(row, column) !== '');
}

export function filledTexts(row: Row): string[] {
  return filledColumns(row).map((column) => textAt(row, column));
}

export function filledCount({ cells }: Row): number {
  return cells.reduce((count, cell) => count + (cell?.trim() ? 1 : 0), 0);
}

export function hasTwins(texts: string[]): boolean {
  return new Set(texts).size < texts.length;
}

export function wordCount(text: string): number {
  return text.split(/\s+/, 20).length;
}

export function quoteRow(row: Row): string {
  return `"${shorten(filledTexts(row).slice(0, 8).join(' '), 60)}"`;
}

/** The first few, for a warning. `count` is how many there are in all. */
export function quoteRows(rows: Row[], count = rows.length): string {
  const shown = rows.slice(0, ROWS_QUOTED).map((row) => `line ${row.line}, ${quoteRow(row)}`);
  return shown.join('; ') + (count > shown.length ? `; and ${count - shown.length} more` : '');
}

/** Counts rows, which can be millions, and keeps the first few to quote. */
export class RowTally {
  count = 0;
  private readonly rows: Row[] = [];

  add(row: Row): void {
    if (this.count++ < ROWS_QUOTED) this.rows.push(row);
  }

  /** `tell` is given the rows, quoted. */
  warnings(tell: (rows: string) => string): string[] {
    return this.count === 0 ? [] : [tell(quoteRows(this.rows, this.count))];
  }
}
