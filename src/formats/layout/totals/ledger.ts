import { type CellKind, isTyped } from '../kinds.ts';
import { filledTexts, type Row } from '../row.ts';
import { type Figures, figuresOf, Sums } from './sums.ts';
import { type Suspicion, TotalSuspects } from './suspects.ts';

/** A row that may be a total, with the sums of the plain rows between it and the suspect before. */
export interface Suspect extends Suspicion {
  /** Its first cells, to quote. */
  row: Row;
  figures: Figures;
  /** The figures that only repeat the row above, as a year does. */
  repeated: number;
  since: Sums;
  /** The same from the last blank row or heading on, and from where the first column last changed. */
  section: Sums;
  group: Sums;
}

/** Bounds the memory of a file with very many suspects, each of which costs some objects and four sets of figures. */
const MOST_BYTES = 200 * 2 ** 20;
const SUSPECT_BYTES = 700;
const MOST_PIVOT_ROWS = 2000;

/** Reduces a table's rows to its suspects and the sums between them. */
export class Ledger {
  readonly suspects: Suspect[] = [];
  /** The plain rows after the last suspect. */
  rest: Sums;
  /** There were more suspects than could be kept, so all but the last of the later ones count as plain rows. */
  overflowed = false;
  /** The plain rows themselves, as far as a pivot table goes. */
  readonly firstRows: Pick<Suspect, 'row' | 'figures'>[] = [];
  readonly size: number;
  private readonly summed: number[];
  private readonly judge: TotalSuspects;
  private readonly figures: Figures = [];
  private section: Sums;
  private group: Sums;
  private before: Row | undefined;

  constructor(columns: CellKind[]) {
    const mayBeNumbers = (kind: CellKind): boolean => kind === 'number' || kind === 'amount' || kind === 'none';
    const numeric = [...columns.keys()].filter((column) => mayBeNumbers(columns[column] as CellKind));
    this.summed = columns.some(isTyped) ? numeric : [...columns.keys()];
    this.size = this.summed.length * 2;
    this.judge = new TotalSuspects(columns);
    [this.rest, this.section, this.group] = [new Sums(this.size), new Sums(this.size), new Sums(this.size)];
  }

  add(row: Row): void {
    const { before } = this;
    const suspicion = this.judge.suspicion(row, before);
    this.before = row;
    if (suspicion) {
      this.addSuspect(row, suspicion, before);
      return;
    }
    const figures = figuresOf(row, this.summed, this.figures);
    const isHeading = figures.every(Number.isNaN);
    if (row.gap > 0 || isHeading) this.section.clear();
    if (isHeading) return;
    if (this.firstRows.length < MOST_PIVOT_ROWS) this.firstRows.push({ row: toQuote(row), figures: figures.slice() });
    if (row.cells[0] && row.cells[0] !== before?.cells[0]) this.group.clear();
    for (const sums of [this.rest, this.section, this.group]) sums.addRow(figures);
  }

  private addSuspect(row: Row, suspicion: Suspicion, before: Row | undefined): void {
    const { rest: since, section, group, size } = this;
    const isFull = this.suspects.length * (SUSPECT_BYTES + size * 32) > MOST_BYTES;
    const dropped = isFull ? this.suspects.pop() : undefined;
    if (dropped) {
      this.overflowed = true;
      since.add(dropped.since);
      since.addRow(dropped.figures);
    }
    const repeated = this.summed.filter(
      (column) => row.cells[column] && row.cells[column] === before?.cells[column],
    ).length;
    const figures = figuresOf(row, this.summed);
    this.suspects.push({
      ...suspicion,
      row: toQuote(row),
      figures,
      repeated,
      since,
      section,
      group,
    });
    [this.rest, this.section, this.group] = [new Sums(size), new Sums(size), new Sums(size)];
  }
}

/** A copy, because a slice would keep all the text around it in memory. */
function toQuote(row: Row): Row {
  const cells = filledTexts(row)
    .slice(0, 8)
    .map((text) => text.slice(0, 60));
  return { cells: structuredClone(cells), line: row.line, gap: row.gap };
}
