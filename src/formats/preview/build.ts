import { type Json, jsonBytes } from '../../common/json.ts';
import { cut, shorten } from '../../common/text.ts';
import type { Page } from './page.ts';

/** A reply stays within 32 KB; the rest is room for field names and warnings. */
const BUDGET_BYTES = 29_000;

/** Cells are cut to the first of these lengths at which every row fits. Past the last, rows are left out instead. */
const CELL_LENGTHS = [24_000, 8000, 2000, 500];

/** An engine may cut a value to this many characters, bytes or items: it is shortened and marked all the same. */
export const LONGEST_NEEDED = 25_000;

const SHORTEST_CELL = 40;
const MAX_LABEL_LENGTH = 1000;

export interface ResultColumn {
  name: string;
  type: string;
  /** Its integers may pass 64 bits. */
  wide?: boolean;
}

/**
 * Fits a result into a small reply, and says which columns and cells were cut. `rows` holds one row more than `limit`
 * when there is more, and is read no further than needed.
 */
export function buildPage(columns: ResultColumn[], rows: Iterable<Json[]>, limit: number): Page {
  const read = readCandidates(rows, limit);
  const asDecimal = columns.map(({ wide }, index) => wide && read.candidates.some((row) => passesBigint(row[index])));
  const header = columns.map(({ name, type }, index) => ({
    name: shorten(name, MAX_LABEL_LENGTH),
    type: asDecimal[index] ? 'decimal(38,0)' : shorten(type, MAX_LABEL_LENGTH),
  }));
  const candidates = asDecimal.includes(true)
    ? read.candidates.map((row) => row.map((cell, index) => (asDecimal[index] && cell !== null ? String(cell) : cell)))
    : read.candidates;
  const width = columnsThatFit(header, candidates[0]);
  const shownHeader = header.slice(0, width);
  const budget = BUDGET_BYTES - headerBytes(shownHeader);
  const fitted = fitRows(width < header.length ? candidates.map((row) => row.slice(0, width)) : candidates, budget);

  const warnings: string[] = [];
  if (width < header.length) {
    warnings.push(
      `Only the first ${width} of ${header.length} columns fit in a reply. Select the ones you need, or use export_dataset.`,
    );
  }
  if (fitted.shortened > 0) {
    warnings.push(
      `${fitted.shortened} long cell(s) were shortened and end in "… [shortened]". Read parts with substr(), or whole values with export_dataset.`,
    );
  }
  const more = read.more || fitted.rows.length < candidates.length;
  const preview = {
    columns: shownHeader.map((column) => column.name),
    column_types: shownHeader.map((column) => column.type),
    rows: fitted.rows,
    row_count: fitted.rows.length,
    truncated: more || warnings.length > 0,
    warnings,
  };
  return { preview, more };
}

/** A sum is shown as the type that a derived dataset would store. */
function passesBigint(cell: Json | undefined): boolean {
  return (
    typeof cell === 'string' && !(Math.abs(Number(cell)) < 1e19 && BigInt.asIntN(64, BigInt(cell)) === BigInt(cell))
  );
}

/** Takes rows until it has all that `buildPage` would read. */
export class PageRows {
  readonly rows: Json[][] = [];
  readonly #limit: number;
  #leastBytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Says whether another row is needed. */
  add(row: Json[]): boolean {
    // A slice of a huge cell would keep the whole text alive, so the row is copied.
    this.rows.push(jsonBytes(row) > 2 * BUDGET_BYTES ? JSON.parse(rowLine(row)) : row);
    if (this.rows.length > this.#limit || this.#leastBytes > BUDGET_BYTES) return false;
    this.#leastBytes += leastBytesOf(row);
    return true;
  }
}

/** A row as one line of JSON, with no more of its long cells than a page could show. */
export function rowLine(row: Json[]): string {
  let line = JSON.stringify(row);
  for (const length of CELL_LENGTHS) {
    if (line.length <= 2 * BUDGET_BYTES) break;
    // A little longer, so that the page cuts the cell again, and counts it.
    line = JSON.stringify(row.map((cell) => shortenCell(cell, length + SHORTEST_CELL)));
  }
  return line;
}

function leastBytesOf(row: Json[]): number {
  return jsonBytes(row.map((cell) => shortenCell(cell, SHORTEST_CELL)));
}

/** The rows that could be shown if their cells were cut short. */
function readCandidates(rows: Iterable<Json[]>, limit: number): { candidates: Json[][]; more: boolean } {
  const candidates: Json[][] = [];
  let leastBytes = 0;
  for (const row of rows) {
    if (candidates.length === limit || leastBytes > BUDGET_BYTES) return { candidates, more: true };
    candidates.push(row);
    leastBytes += leastBytesOf(row);
  }
  return { candidates, more: false };
}

function headerBytes(header: ResultColumn[]): number {
  return jsonBytes(header.map(({ name, type }) => [name, type]));
}

/** Columns are left out only when not even one row would fit. */
function columnsThatFit(header: ResultColumn[], firstRow: Json[] = []): number {
  let used = 0;
  const end = header.findIndex((column, index) => {
    used += jsonBytes([column.name, column.type, shortenCell(firstRow[index] ?? null, SHORTEST_CELL)]) + 2;
    return used > BUDGET_BYTES;
  });
  return end === -1 ? header.length : end;
}

interface Fitted {
  rows: Json[][];
  shortened: number;
}

function fitRows(rows: Json[][], budget: number): Fitted {
  let fitted: Fitted = { rows: [], shortened: 0 };
  for (const length of CELL_LENGTHS) {
    fitted = takeRows(rows, length, budget);
    if (fitted.rows.length === rows.length) return fitted;
  }
  return fitted.rows.length > 0 ? fitted : takeRows(rows, SHORTEST_CELL, budget);
}

function takeRows(rows: Json[][], cellLength: number, budget: number): Fitted {
  const fitted: Fitted = { rows: [], shortened: 0 };
  let used = 0;
  for (const row of rows) {
    const cells = row.map((cell) => shortenCell(cell, cellLength));
    used += jsonBytes(cells) + 1;
    if (used > budget) break;
    fitted.rows.push(cells);
    fitted.shortened += cells.filter((cell, index) => cell !== row[index]).length;
  }
  return fitted;
}

/** A long list or object becomes the start of its JSON text. */
function shortenCell(cell: Json, length: number): Json {
  if (cell === null || typeof cell === 'number' || typeof cell === 'boolean') return cell;
  const text = typeof cell === 'string' ? cell : JSON.stringify(cell);
  const marker = '… [shortened]';
  return text.length <= length + marker.length ? cell : cut(text, length) + marker;
}
