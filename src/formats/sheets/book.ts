import { CisternError } from '../../common/errors.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import type { SheetRemarks } from './remarks.ts';

/** A cell's column, counted from 0, its text, and whether the workbook holds it as a number. Dates are in ISO spelling. */
export type SheetCell = [column: number, text: string, isNumber?: true];
/** Counted from 1. */
export type SheetRow = [row: number, cells: SheetCell[]];

export interface Sheet {
  name: string;
  hidden: boolean;
  /** The rows that have a value, in order. */
  rows(remarks: SheetRemarks): AsyncIterable<SheetRow> | Iterable<SheetRow>;
}

/** A workbook of any format. */
export interface Book {
  sheets: Sheet[];
  /** The bytes that it may expand to. */
  limit: number;
}

export function tooLarge(what: string): CisternError {
  return new CisternError('limit_exceeded', what, 'Save the sheet as CSV, or split it and append the parts.');
}

export function expandsPast(limit: number): CisternError {
  return tooLarge(`The workbook expands past ${Math.round(limit / 2 ** 20)} MiB, the limit for a file of its size.`);
}

export function cellTooLong(): CisternError {
  return tooLarge(`A row of the workbook is longer than the limit of ${MAX_ROW_BYTES / 2 ** 20} MiB.`);
}
