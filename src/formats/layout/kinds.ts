import { isPlaceholder, looksLikeData } from '../text/column-reading.ts';
import { looksLikeNumber } from '../text/number-spelling.ts';
import { isNonFinite } from '../text/numbers.ts';
import { unitOf } from '../text/units.ts';
import { type Row, textAt } from './row.ts';

/** An `amount` is a number with a currency or percent sign. */
export type CellKind = 'none' | 'text' | 'number' | 'amount' | 'date' | 'boolean';

/** The rows below a header that show what its columns hold. */
export const SAMPLE_ROWS = 10;

/** Each row is asked about once for every row that might be the header. */
const known = new WeakMap<Row, CellKind[]>();

export function cellKind(text: string): CellKind {
  if (text === '' || isPlaceholder(text) || isNonFinite(text)) return 'none';
  if (looksLikeNumber(text)) return unitOf(text) ? 'amount' : 'number';
  if (!looksLikeData(text)) return 'text';
  return /\d/.test(text) ? 'date' : 'boolean';
}

export function kindsOf(row: Row): CellKind[] {
  const kinds = known.get(row) ?? row.cells.map((_, column) => cellKind(textAt(row, column)));
  known.set(row, kinds);
  return kinds;
}

export function isTyped(kind: CellKind | undefined): boolean {
  return kind !== undefined && kind !== 'none' && kind !== 'text';
}

export function hasData(row: Row): boolean {
  return kindsOf(row).some(isTyped);
}

/** What most of each column's values are. */
export function columnKinds(body: Row[], width: number): CellKind[] {
  const sample = body.slice(0, SAMPLE_ROWS).map(kindsOf);
  return Array.from({ length: width }, (_, column) => {
    const values = sample.map((kinds) => kinds[column] ?? 'none').filter((kind) => kind !== 'none');
    const typed = values.filter(isTyped);
    if (typed.length * 2 > values.length) return typed.includes('amount') ? 'amount' : (typed.at(-1) as CellKind);
    return values.length > 0 ? 'text' : 'none';
  });
}

/** The columns of numbers, dates or booleans in which this row has text. */
export function namedColumns(row: Row, columns: CellKind[]): number[] {
  return [...columns.keys()].filter((column) => isTyped(columns[column]) && kindsOf(row)[column] === 'text');
}

/** Whether each of a row's values could be its column's. */
export function fitsColumns(row: Row, columns: CellKind[]): boolean {
  const family = (kind: CellKind): CellKind => (kind === 'amount' ? 'number' : kind);
  return row.cells.every((_, column) => {
    const wanted = columns[column] ?? 'none';
    if (!isTyped(wanted)) return true;
    const kind = cellKind(textAt(row, column));
    return kind === 'none' || family(kind) === family(wanted);
  });
}
