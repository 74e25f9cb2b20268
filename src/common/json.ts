import { isSafeNumber, parse } from 'lossless-json';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** The key of the object that stands in for a JSON number which a double would round. */
export const EXACT_NUMBER = '$cistern.number';

export interface ExactNumber {
  [EXACT_NUMBER]: string;
}

export function isExactNumber(value: unknown): value is ExactNumber {
  return typeof value === 'object' && value !== null && typeof (value as ExactNumber)[EXACT_NUMBER] === 'string';
}

/** A double holds any number of 15 digits, so text without a longer one can take the native parser. */
const LONG_NUMBER = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;

/** `JSON.parse`, except that a number which would be rounded becomes an `ExactNumber`, which survives re-encoding. */
export function parseExactJson(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return parse(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : { [EXACT_NUMBER]: digits }),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

function fitsDouble(digits: string): boolean {
  return /^-?\d+$/.test(digits) ? Number.isSafeInteger(Number(digits)) : isSafeNumber(digits);
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The leading items whose JSON fits in `bytes`. */
export function takeWithin<Item>(items: readonly Item[], bytes: number): Item[] {
  let used = 0;
  const end = items.findIndex((item) => {
    used += jsonBytes(item) + 1;
    return used > bytes;
  });
  return items.slice(0, end === -1 ? undefined : end);
}
