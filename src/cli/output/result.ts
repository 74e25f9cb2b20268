import { isObject } from '../../common/is-object.ts';
import { harmlessLine } from './harmless.ts';
import { print, printRemark } from './print.ts';
import { countOf, formatTable, formatValue } from './table.ts';

type Fields = Record<string, unknown>;

export interface PrintedResult {
  columns: string[];
  column_types: string[];
  rows: unknown[][];
  truncated: boolean;
}

const NUMERIC_TYPE = /^(integer|bigint|real|double|decimal)/;

/** Prints any tool's result for a person, going by its shape, so that a new tool needs nothing here. */
export function printResult({ warnings, ...result }: Fields): void {
  print(isPreview(result) ? formatPreview(result) : formatFields(result));
  printWarnings(warnings);
}

export function printWarnings(warnings: unknown): void {
  if (Array.isArray(warnings)) for (const warning of warnings) printRemark(`warning: ${formatValue(warning)}`);
}

export function formatPreview({ columns, column_types: types, rows, truncated }: PrintedResult): string {
  const headings = columns.map((title, index) => ({ title, alignRight: NUMERIC_TYPE.test(types[index] ?? '') }));
  return `${formatTable(headings, rows)}\n(${countOf(rows.length, 'row')}${truncated ? ', truncated' : ''})`;
}

function isPreview(result: Fields): result is Fields & PrintedResult {
  return [result.columns, result.column_types, result.rows].every(Array.isArray);
}

function formatFields(fields: Fields): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${harmlessLine(key)}:${formatField(value)}`)
    .join('\n');
}

function formatField(value: unknown): string {
  if (isObject(value)) return Object.keys(value).length === 0 ? ' none' : indented(formatFields(value));
  if (!Array.isArray(value)) return ` ${formatValue(value)}`;
  if (value.length === 0) return ' none';
  return value.every(isObject) ? indented(formatRecords(value)) : ` ${value.map(formatValue).join(', ')}`;
}

function formatRecords(records: readonly Fields[]): string {
  const keys = [...new Set(records.flatMap(Object.keys))];
  const headings = keys.map((key) => ({
    title: key,
    alignRight: records.some((record) => typeof record[key] === 'number'),
  }));
  return formatTable(
    headings,
    records.map((record) => keys.map((key) => record[key])),
  );
}

function indented(block: string): string {
  return `\n${block}`.replaceAll('\n', '\n  ');
}
