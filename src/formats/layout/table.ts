/** Finds the table among the first rows of a CSV file or a sheet. */

import { CisternError } from '../../common/errors.ts';
import type { ImportOptions } from '../options.ts';
import { findTop } from './above.ts';
import { judgeFirstRow, type Precedent } from './first-row.ts';
import { areOneHeader, isRuler, isUnitsRow, joinRows } from './header-rows.ts';
import { type CellKind, columnKinds, hasData, isTyped, namedColumns } from './kinds.ts';
import { filledCount, filledTexts, hasTwins, quoteRow, quoteRows, type Row, textAt } from './row.ts';
import { hasColumnWord } from './words.ts';

export interface TablePlace<Found extends Row> {
  /** The last row of the header, or the first of data where there is no header. */
  top: Found;
  header: string[] | undefined;
  width: number;
  body: Found[];
  columns: CellKind[];
  warnings: string[];
}

type LayoutOptions = Pick<ImportOptions, 'skip_lines' | 'skip_footer' | 'header' | 'header_rows' | 'bad_rows'>;

/** A block of this many rows, or of three that are three cells wide, is a table and no summary. */
const LONG_BLOCK = 12;

/** The index of the first row that the options leave to the table. */
export function tableStart(rows: Row[], options: LayoutOptions): number {
  return options.skip_lines !== undefined || options.header === false ? 0 : findTop(rows);
}

export function findTable<Found extends Row>(
  rows: Found[],
  options: LayoutOptions,
  precedent: Precedent,
): TablePlace<Found> {
  const start = tableStart(rows, options);
  const [first, last] = options.header === false ? [start, start] : headerRows(rows, start, options.header_rows);
  const names = rows.slice(first, last).reduceRight<Row>((lower, upper) => joinRows(upper, lower), rows[last] as Found);
  const width = names.cells.length;
  const above = rows.slice(0, first).filter(filledCount);
  const told = options.header ?? (options.header_rows === undefined ? undefined : true);
  const hasHeader = told ?? (last > first || isHeader(names, rows.slice(last + 1), precedent));

  const next = rows[last + 1];
  const looksBelow = hasHeader && next && options.header_rows === undefined;
  const units =
    looksBelow && (isRuler(next) || isUnitsRow(next, columnKinds(rows.slice(last + 2), width))) ? next : undefined;
  const body = rows.slice(hasHeader ? last + (units ? 2 : 1) : last);
  const columns = columnKinds(body, width);
  if (looksBelow && !units && told === undefined && options.skip_lines === undefined) refuseSecondHeader(names, body);
  refuseTableAbove(above, names);
  if (hasHeader && options.skip_footer === undefined && options.bad_rows !== 'skip')
    refuseTableBelow(rows[last] as Found, body);

  const warnings = [
    above.length > 0 &&
      `The table starts at line ${names.line}. What is above it was skipped: ${quoteRows(above)} (options.skip_lines).`,
    last > first &&
      `Lines ${names.line} to ${rows[last]?.line} were joined into the column names (options.header_rows).`,
    units &&
      `Line ${units.line} (${quoteRow(units)}) ${isRuler(units) ? 'underlines the names' : 'gives units'}, and was left out (options.header_rows).`,
    told === undefined &&
      !hasHeader &&
      `Line ${names.line} looks like data, not column names, and was kept as a row (options.header).`,
    told === undefined && hasHeader && last === first && doubtOf(names, body, precedent),
  ];
  return {
    top: units ?? (rows[last] as Found),
    header: hasHeader ? names.cells.map((cell) => cell ?? '') : undefined,
    width,
    body,
    columns,
    warnings: warnings.filter((warning) => typeof warning === 'string'),
  };
}

/** The first and the last row of the header around `start`. */
function headerRows(rows: Row[], start: number, wanted: number | undefined): [number, number] {
  let [first, last] = [start, start];
  let names = rows[start] as Row;
  const adjoins = (index: number): boolean => index > 0 && rows[index]?.gap === 0;
  while (last - first + 1 < (wanted ?? 4)) {
    const [upper, lower] = [rows[first - 1] as Row, rows[last + 1] as Row];
    if (adjoins(last + 1) && areOneHeader(names, lower, rows.slice(last + 2)))
      [names, last] = [joinRows(names, lower), last + 1];
    else if (adjoins(first) && areOneHeader(upper, names, rows.slice(last + 1)))
      [names, first] = [joinRows(upper, names), first - 1];
    else if (wanted === undefined) break;
    else if (adjoins(first) && (!lower || hasData(lower))) first--;
    else if (lower) last++;
    else break;
  }
  return [first, last];
}

function isHeader(first: Row, body: Row[], precedent: Precedent): boolean {
  const verdict = judgeFirstRow(first, body, precedent);
  if (verdict !== 'unclear') return verdict === 'names';
  throw new CisternError(
    'bad_data',
    `Line ${first.line} (${quoteRow(first)}) could be the header or a row of data.`,
    'Set options.header to true if it holds the column names, or else to false.',
  );
}

/** Nothing but their place says that these are names. */
function doubtOf(names: Row, body: Row[], { names: known }: Precedent): string | false {
  if (known?.includes(textAt(names, 0))) return false;
  if (hasData(names))
    return `Line ${names.line} was read as column names, though some look like data (options.header).`;
  const isValue = (text: string): boolean => text.length > 2 && !text.includes('_');
  const isProper = (row: Row): boolean => /^\p{Lu}/u.test(textAt(row, 0));
  const alike =
    body.length > 0 &&
    namedColumns(names, columnKinds(body, names.cells.length)).length === 0 &&
    !hasColumnWord(names) &&
    filledTexts(names).every(isValue) &&
    body.every((row) => isProper(row) === isProper(names));
  return (
    alike &&
    `Line ${names.line} (${quoteRow(names)}) was read as column names. If it is data, set options.header to false.`
  );
}

/** Different words above several columns of numbers or dates, and none of them in the rows below. */
function looksLikeNames(row: Row, below: Row[]): boolean {
  if (hasData(row) || below.length === 0 || hasTwins(filledTexts(row))) return false;
  const columns = columnKinds(below, row.cells.length);
  const named = namedColumns(row, columns);
  const recurs = (column: number): boolean => below.some((other) => textAt(other, column) === textAt(row, column));
  return named.length > 1 && named.length === columns.filter(isTyped).length && !named.some(recurs);
}

function refuseSecondHeader(names: Row, [second, ...below]: Row[]): void {
  if (!second || !looksLikeNames(second, below)) return;
  throw new CisternError(
    'bad_data',
    `Lines ${names.line} and ${second.line} both look like column names: ${quoteRow(names)} and ${quoteRow(second)}.`,
    `Set options.header_rows to 2 to join them, or to 1 if the second is data, or options.skip_lines to ${second.line - 1} to use the second alone.`,
  );
}

function refuseTableAbove(above: Row[], names: Row): void {
  const start = above.findIndex((row) => filledCount(row) > 1);
  const [header, ...rows] = above.slice(Math.max(0, start));
  if (!header || hasData(header) || !rows.every((row) => hasData(row) || filledCount(row) === 1)) return;
  const wide = rows.filter((row) => filledCount(row) > 2);
  if (rows.filter(hasData).length >= LONG_BLOCK || wide.length >= 3) throw twoTables(header, names);
}

function refuseTableBelow(header: Row, body: Row[]): void {
  const repeats = (row: Row): boolean => filledTexts(row).join('\n') === filledTexts(header).join('\n');
  const second = body.find((row, index) => {
    const afterTitle = index > 1 && filledCount(body[index - 1] as Row) === 1 && body[index - 1]?.gap;
    if (index === 0 || !(row.gap || afterTitle) || repeats(row) || hasData(row) || filledCount(row) < 2) return false;
    const below = body.slice(index + 1);
    return (
      looksLikeNames(row, below) ||
      (hasColumnWord(row) && namedColumns(row, columnKinds(below, row.cells.length)).length > 0)
    );
  });
  if (second) throw twoTables(header, second);
}

function twoTables(first: Row, second: Row): CisternError {
  return new CisternError(
    'bad_data',
    `The file holds two tables: one at line ${first.line} (${quoteRow(first)}) and one at line ${second.line} (${quoteRow(second)}).`,
    `Set options.skip_lines to ${second.line - 1} for the second. For the first, set it to ${first.line - 1}, and options.skip_footer to the number of rows below that table.`,
  );
}
