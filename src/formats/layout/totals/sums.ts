import { plainNumber } from '../../text/number-spelling.ts';
import { hasLeadingZero } from '../../text/numbers.ts';
import type { Row } from '../row.ts';

/** Each summed column twice: with a decimal point, and with a decimal comma, since that is not yet settled. */
export type Figures = number[];

export interface Agreement {
  /** The columns in which the figure is the sum, and not zero. */
  agreeing: number;
  differing: number;
  /** It would hardly agree so well by chance. */
  isProof: boolean;
}

/** A published total is rounded by itself, so it may differ from the sum of its rounded parts by this share. */
const ROUNDING = 0.002;
const BINARY_ERROR = 1e-11;
const PLAIN = /^-?\d{1,15}$/;

/** NaN where a cell is no number, or is a code such as 0342. */
export function figuresOf(row: Row, columns: number[], figures: Figures = []): Figures {
  for (const [index, column] of columns.entries()) {
    const cell = row.cells[column]?.trim() ?? '';
    const text = hasLeadingZero(cell) ? '' : cell;
    const same = PLAIN.test(text) ? Number(text) : undefined;
    figures[index * 2] = same ?? finite(text && plainNumber(text, '.'));
    figures[index * 2 + 1] = same ?? finite(text && plainNumber(text, ','));
  }
  return figures;
}

function finite(plain: string): number {
  return plain !== '' && Number.isFinite(Number(plain)) ? Number(plain) : Number.NaN;
}

/** The sums of some rows. */
export class Sums {
  rows = 0;
  private readonly sums: Figures;

  constructor(size: number) {
    this.sums = Array(size).fill(0);
  }

  addRow(figures: Figures): void {
    for (let index = 0; index < figures.length; index++)
      this.sums[index] = (this.sums[index] as number) + (figures[index] || 0);
    this.rows++;
  }

  add(other: Sums): void {
    this.addRow(other.sums);
    this.rows += other.rows - 1;
  }

  clear(): void {
    this.sums.fill(0);
    this.rows = 0;
  }

  compare(figures: Figures, allowsRounding: boolean): Agreement {
    const result = { agreeing: 0, differing: 0, isProof: false };
    let exact = 0;
    for (let column = 0; column < figures.length; column += 2) {
      const pairs = [column, column + 1]
        .map((index) => ({ figure: figures[index] as number, sum: this.sums[index] as number }))
        .filter(({ figure }) => !Number.isNaN(figure));
      const equal = pairs.find(
        ({ figure, sum }) => Math.abs(figure - sum) <= BINARY_ERROR * (1 + Math.abs(figure)) * this.rows,
      );
      if (pairs.length === 0 || (equal?.figure === 0 && pairs.every(({ sum }) => Math.abs(sum) < 1e-6))) continue;
      const near = equal ?? (allowsRounding ? pairs.find(({ figure, sum }) => this.isRounded(figure, sum)) : undefined);
      if (near?.figure) result.agreeing++;
      else result.differing++;
      if (equal?.figure) exact += significantDigits(equal.figure);
    }
    // Near misses alone, beside plain misses, are no agreement.
    if (exact === 0 && result.differing > 0) result.agreeing = 0;
    return { ...result, isProof: this.rows > 1 && exact >= 3 };
  }

  private isRounded(figure: number, sum: number): boolean {
    const miss = Math.abs(figure - sum);
    if (this.rows < 2 || miss > Math.abs(figure) * ROUNDING) return false;
    const lastPlace = 10 ** -(String(figure).split('.')[1]?.length ?? 0);
    return miss <= (lastPlace * (this.rows + 1)) / 2;
  }
}

function significantDigits(figure: number): number {
  return figure.toExponential().replace(/e.*|\D/g, '').length;
}
