import { type Json, jsonBytes } from '../common/json.ts';
import { cut, shorten } from '../common/text.ts';
import type { Preview, Window } from './engine.ts';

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
}

/**
 * Fits a result into a small reply, and says what was left out. `rows` holds one row more than the window's limit
 * when there is more, and is read no further than needed.
 */
export function buildPreview(columns: ResultColumn[], rows: Iterable<Json[]>, window: Window): Preview {
  const header = columns.map(({ name, type }) => ({
    name: shorten(name, MAX_LABEL_LENGTH),
    type: shorten(type, MAX_LABEL_LENGTH),
  }));
  const { candidates, more } = readCandidates(rows, window.limit);
  const width = columnsThatFit(header, candidates[0]);
  const shownHeader = header.slice(0, width);
  const budget = BUDGET_BYTES - headerBytes(shownHeader);
  const fitted = fitRows(width < header.length ? candidates.map((row) => row.slice(0, width)) : candidates, budget);

  const warnings: string[] = [];
  const shown = fitted.rows.length;
  if (more || shown < candidates.length) {
    const reason = shown < window.limit ? `Only ${shown} rows fit in a reply` : `There are more than ${shown} rows`;
    warnings.push(
      `${reason}. Pass offset ${window.offset + shown} for the next ones, aggregate in SQL, or get them all with export_dataset.`,
    );
  }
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
  return {
    columns: shownHeader.map((column) => column.name),
    column_types: shownHeader.map((column) => column.type),
    rows: fitted.rows,
    row_count: shown,
    truncated: warnings.length > 0,
    warnings,
  };
}

/** Reads no more of a result than `buildPreview` needs, and keeps no more of a long cell. */
export async function gatherRows(result: AsyncIterable<Json[]>, { limit }: Window): Promise<Json[][]> {
  const rows: Json[][] = [];
  let leastBytes = 0;
  for await (const row of result) {
    // A slice would keep the whole text alive, so the cell is copied.
    rows.push(row.map((cell) => structuredClone(shortenCell(cell, LONGEST_NEEDED))));
    if (rows.length > limit || leastBytes > BUDGET_BYTES) break;
    leastBytes += leastBytesOf(row);
  }
  return rows;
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
