import { createReadStream, createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { quoteName } from '../../common/sql.ts';
import { checkColumnCount } from '../../relations/limits.ts';
import type { Workspace } from '../../relations/relation.ts';
import type { ImportOptions } from '../options.ts';
import { scratchPath } from '../text/files.ts';
import { looksLikeNumber } from '../text/number-spelling.ts';
import { expandsPast, type SheetCell, type SheetRow } from './book.ts';

/** A sheet's rows on disk, and what is known only once all were seen. A sheet's own word for its size is often wrong. */
export interface Grid {
  path: string;
  rows: number;
  left: number;
  right: number;
  /** Columns with numbers that were typed as text, with a decimal comma. */
  commaColumns: Set<number>;
}

const DECIMAL_COMMA = /,(\d{1,2}|\d{4,})[^\d,.]*$|\.\d{3}[.,]\d/;
const TOP_ROWS = 100;
const BATCH_LENGTH = 2 ** 16;

/** Undefined for a sheet with no values. */
export async function spoolRows(
  workspace: Workspace,
  rows: AsyncIterable<SheetRow> | Iterable<SheetRow>,
  limit: number,
): Promise<Grid | undefined> {
  const grid: Grid = { path: scratchPath(workspace), rows: 0, left: Infinity, right: -1, commaColumns: new Set() };
  async function* lines(): AsyncIterable<string> {
    for await (const row of rows) {
      for (const [column, text, isNumber] of row[1]) {
        if (text === '') continue;
        grid.left = Math.min(grid.left, column);
        grid.right = Math.max(grid.right, column);
        if (!isNumber && text.length < 100 && DECIMAL_COMMA.test(text) && looksLikeNumber(text.trim())) {
          grid.commaColumns.add(column);
        }
      }
      grid.rows++;
      checkColumnCount(grid.right - grid.left + 1);
      yield `${JSON.stringify(row).replace(/[\u2028\u2029]/g, escapeCharacter)}\n`;
    }
  }
  await writeLines(grid.path, lines(), limit);
  return grid.right === -1 ? undefined : grid;
}

/** Writes the grid as CSV, and gives its path. */
export async function gridAsCsv(
  workspace: Workspace,
  grid: Grid,
  options: ImportOptions,
  limit: number,
): Promise<string> {
  const path = scratchPath(workspace);
  async function* lines(): AsyncIterable<string> {
    for await (const { text } of csvRows(grid, options)) yield text;
  }
  await writeLines(path, lines(), limit);
  return path;
}

/** The sheet's row at a line of that CSV. They differ after a cell with a line break. */
export async function rowAtLine(grid: Grid, options: ImportOptions, line: number): Promise<number> {
  let lines = 0;
  for await (const { row, text } of csvRows(grid, options)) {
    lines += text.match(/\r\n?|\n/g)?.length ?? 0;
    if (lines >= line) return row;
  }
  return line;
}

/** The line of that CSV at which each of the sheet's first rows starts. */
export async function linesOfTopRows(grid: Grid, options: ImportOptions): Promise<Map<number, number>> {
  const starts = new Map<number, number>();
  let lines = 0;
  for await (const { row, text } of csvRows(grid, options)) {
    starts.set(row, lines + text.search(/[^\n]/) + 1);
    lines += text.match(/\r\n?|\n/g)?.length ?? 0;
    if (starts.size > (options.skip_lines ?? 0) + TOP_ROWS) break;
  }
  return starts;
}

async function* csvRows(grid: Grid, options: ImportOptions): AsyncIterable<{ row: number; text: string }> {
  const { skip_lines: skipped, decimal_separator: separator } = options;
  // Beside text with decimal commas, the point of a real 1.234 would be taken for a thousands mark.
  const spell = ([column, text, isNumber]: SheetCell): string => {
    if (!isNumber) return quoteName(text);
    const comma = separator ? separator === ',' : grid.commaColumns.has(column);
    return comma ? quoteName(text.replace('.', ',')) : text;
  };
  let previous = 0;
  const input = createReadStream(grid.path);
  try {
    for await (const line of createInterface({ input })) {
      const [row, cells]: SheetRow = JSON.parse(line);
      const texts: string[] = Array(grid.right - grid.left + 1).fill('');
      for (const cell of cells)
        if (cell[0] >= grid.left && cell[0] <= grid.right) texts[cell[0] - grid.left] = spell(cell);
      // Each row that is to be skipped has to be one line.
      const text = row <= (skipped ?? 0) ? texts.join(',').replace(/[\r\n]/g, ' ') : texts.join(',');
      yield { row, text: `${'\n'.repeat(row - previous - 1)}${text}\n` };
      previous = row;
    }
  } finally {
    input.destroy();
  }
}

/** The line reader ends a line at the Unicode separators too. */
function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16)}`;
}

/** Bounded, because one shared string can fill any number of cells, and one far cell widens every row. */
async function writeLines(path: string, lines: AsyncIterable<string>, limit: number): Promise<void> {
  async function* batches(): AsyncIterable<string> {
    let batch = '';
    let total = 0;
    for await (const line of lines) {
      total += line.length;
      if (total > limit) throw expandsPast(limit);
      batch += line;
      if (batch.length < BATCH_LENGTH) continue;
      yield batch;
      batch = '';
    }
    yield batch;
  }
  await pipeline(batches, createWriteStream(path));
}
