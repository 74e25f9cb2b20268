import { type CellKind, fitsColumns, isTyped } from './kinds.ts';
import { type Row, RowTally, textAt } from './row.ts';

/**
 * Some programs leave out a row's last empty cells. A row that lost a cell in the middle, or the end of a file that
 * was cut short, looks much the same, so the whole file has to bear the habit out.
 */
export class ShortRows {
  private readonly columns: CellKind[];
  private readonly tally = new RowTally();
  /** By the number of their cells. */
  private readonly seen = new Map<number, { first: Row; count: number }>();
  private readonly emptyInFullRow = new Set<number>();

  constructor(columns: CellKind[]) {
    this.columns = columns;
  }

  noteFull({ cells }: Row): void {
    for (let column = cells.indexOf(null); column !== -1; column = cells.indexOf(null, column + 1))
      this.emptyInFullRow.add(column);
  }

  /** Whether its values stand in their own columns. */
  isAligned(row: Row): boolean {
    return row.cells.length > 1 && textAt(row, row.cells.length - 1) !== '' && fitsColumns(row, this.columns);
  }

  notePadded(row: Row): void {
    this.tally.add(row);
    const { first = row, count = 0 } = this.seen.get(row.cells.length) ?? {};
    this.seen.set(row.cells.length, { first, count: count + 1 });
  }

  /** The first padded row that the rest of the file does not explain. */
  firstDoubtful(): Row | undefined {
    const writesEmptyEnds = this.emptyInFullRow.has(this.columns.length - 1);
    const doubtful = [...this.seen].find(([length, { count }]) => {
      const lacksValue = this.columns.slice(length).some(isTyped);
      // With a debit and a credit column, each row fills one.
      return writesEmptyEnds || (lacksValue && count === 1 && !this.emptyInFullRow.has(length - 1));
    });
    return doubtful?.[1].first;
  }

  warnings(): string[] {
    return this.tally.warnings(
      (rows) => `Rows that lack their last cells have nulls there: ${rows} (options.bad_rows).`,
    );
  }
}
