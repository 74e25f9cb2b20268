import { CisternError } from '../../common/errors.ts';
import { EXACT_NUMBER, isExactNumber } from '../../common/json.ts';
import { MAX_NESTING } from '../../relations/limits.ts';
import type { ColumnType } from '../../schema/types.ts';

/** A value that is not null, and the record it is in, counted from 1. */
export interface Cell {
  value: unknown;
  row: number;
}

/** The type of a column or of a part of one, and how to spell its values so that DuckDB reads them exactly. */
export interface Encoding {
  type: ColumnType;
  /** JSON text for a value that is not null. */
  encode(value: unknown): string;
}

export type ValueKind = 'text' | 'number' | 'boolean' | 'list' | 'object';

export function kindOf(value: unknown): ValueKind {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value === 'number' || isExactNumber(value)) return 'number';
  return Array.isArray(value) ? 'list' : 'object';
}

export function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(value as object);
}

export function checkNesting(depth: number): void {
  if (depth <= MAX_NESTING) return;
  throw new CisternError(
    'limit_exceeded',
    `A value nests more than ${MAX_NESTING} levels deep.`,
    'Flatten it, or send it as a JSON string.',
  );
}

/** `JSON.stringify`, with exact numbers as their digits. */
export function jsonText(value: unknown, depth = 0): string {
  checkNesting(depth);
  if (isExactNumber(value)) return value[EXACT_NUMBER];
  if (typeof value === 'number') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => jsonText(item, depth + 1)).join(',')}]`;
  const members = entriesOf(value).map(([key, item]) => `${JSON.stringify(key)}:${jsonText(item, depth + 1)}`);
  return `{${members.join(',')}}`;
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : jsonText(value);
}

/** Half a surrogate pair is valid in JSON, but UTF-8 cannot hold it. */
export const LONE_SURROGATE = /\p{Surrogate}/gu;

export function jsonString(text: string): string {
  return JSON.stringify(text.replace(LONE_SURROGATE, '\uFFFD'));
}
