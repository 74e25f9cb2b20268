import { isSafeNumber, parse } from 'lossless-json';
import { CisternError } from './errors.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** The key of the object that stands in for a JSON number which a double would round. */
export const EXACT_NUMBER = '$cistern.number';

export interface ExactNumber {
  [EXACT_NUMBER]: string;
}

const NUMBER = String.raw`-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const ONLY_NUMBER = new RegExp(`^${NUMBER}$`);
const STAND_IN = new RegExp(String.raw`\{"\$cistern\.number":"(${NUMBER})"\}`, 'g');

/** A caller's own object may have the key, so the whole shape is checked. */
export function isExactNumber(value: unknown): value is ExactNumber {
  if (typeof value !== 'object' || value === null) return false;
  const digits = (value as ExactNumber)[EXACT_NUMBER];
  return typeof digits === 'string' && ONLY_NUMBER.test(digits) && Object.keys(value).length === 1;
}

/** JSON text as the caller wrote it, with each `ExactNumber` a number again. */
export function withPlainNumbers(json: string): string {
  return json.replace(STAND_IN, '$1');
}

/** Far past any value that can be stored, and far short of what overflows the stack of `JSON.stringify`. */
const MAX_DEPTH = 200;

/** A double holds any number of 15 digits, so text without a longer one can take the native parser. */
const LONG_NUMBER = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;

/** `JSON.parse`, except that a number which would be rounded becomes an `ExactNumber`, which survives re-encoding. */
export function parseExactJson(text: string): unknown {
  const rounded: unknown = JSON.parse(text);
  checkDepth(rounded, MAX_DEPTH);
  if (!LONG_NUMBER.test(text)) return rounded;
  return parse(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : { [EXACT_NUMBER]: digits }),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

function checkDepth(value: unknown, levelsLeft: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (levelsLeft === 0) {
    throw new CisternError('limit_exceeded', `The JSON is nested more than ${MAX_DEPTH} levels deep.`, 'Flatten it.');
  }
  for (const inner of Object.values(value)) checkDepth(inner, levelsLeft - 1);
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
