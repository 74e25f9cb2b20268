import { CisternError } from '../common/errors.ts';

const MAX_COLUMNS = 2000;
/** Levels of objects and lists inside one value. */
export const MAX_NESTING = 32;
export const MAX_NESTED_FIELDS = 10_000;
/** Bounds a row of a CSV file or a sheet, or a JSON record, and so any cell. */
export const MAX_ROW_BYTES = 8 * 2 ** 20;
export const MAX_DECOMPRESSED_BYTES = 64 * 2 ** 30;
/** Tables shrink about tenfold. A file that is past this size and this ratio is a compression bomb. */
export const SUSPECT_EXPANSION = { bytes: 256 * 2 ** 20, ratio: 500 };
export const MAX_ZIP_ENTRIES = 10_000;
export const MAX_SHEET_ROWS = 2 ** 20;

/** The most that a compressed file of this size may expand to. */
export function expansionLimit(size: number): number {
  return Math.min(MAX_DECOMPRESSED_BYTES, Math.max(SUSPECT_EXPANSION.bytes, size * SUSPECT_EXPANSION.ratio));
}

export function checkColumnCount(count: number): void {
  if (count <= MAX_COLUMNS) return;
  throw new CisternError(
    'limit_exceeded',
    `The data has more than the ${MAX_COLUMNS} columns that a dataset can hold.`,
    'Split it into several datasets, or reshape it to one row for each name and value.',
  );
}

export function checkNestingDepth(column: string, depth: number): void {
  if (depth <= MAX_NESTING) return;
  const message = `Column "${column}" is nested more than ${MAX_NESTING} levels deep.`;
  throw new CisternError('limit_exceeded', message, 'Flatten it, or store it as JSON text.');
}

export function notOneValue(): CisternError {
  const hint = 'Leave out unnest and COLUMNS, or use derive_dataset.';
  return new CisternError('sql_error', 'An expression must give exactly one value for each row.', hint);
}
