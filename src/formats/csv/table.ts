import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { CisternError } from '../../common/errors.ts';
import { quoteName, quoteText } from '../../common/sql.ts';
import { shorten } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import type { Workspace } from '../../relations/relation.ts';
import { SKIP_HINT, SkippedRows } from '../bad-rows.ts';
import type { Row } from '../layout/row.ts';
import { ShortRows } from '../layout/short-rows.ts';
import type { ImportOptions } from '../options.ts';
import { scratchPath } from '../text/files.ts';
import { bodyRows, type LeftOut, rowsBelowHeader } from './body.ts';
import { BLANK_ROWS, brokenRow, type CsvLayout } from './layout.ts';
import { type CsvRow, rowTooLong } from './rows.ts';

/** A file's rows as DuckDB sees them: text columns named c0, c1 and so on. */
export interface TextTable extends LeftOut {
  from: string;
  sizeBytes: number;
}

/** The table as it stands in the file, for DuckDB to parse strictly. */
export async function tableAsWritten(workspace: Workspace, path: string, layout: CsvLayout): Promise<TextTable> {
  let table = path;
  if (layout.start > 0) {
    // DuckDB's own `skip` counts rows, and a title need not be a valid one.
    table = scratchPath(workspace);
    await pipeline(createReadStream(path, { start: layout.start }), createWriteStream(table));
  }
  return {
    ...(await scanOf(table, layout.width, layout.dialect.delimiter, layout.header !== undefined)),
    warnings: [],
    footer: [],
  };
}

/**
 * The table rewritten with even rows and one kind of line end, and without the rows at `leftOut`. A row that cannot be
 * mended is an error, or skipped.
 */
export async function mendedTable(
  workspace: Workspace,
  path: string,
  layout: CsvLayout,
  options: ImportOptions,
  leftOut: Set<number>,
): Promise<TextTable> {
  const { width } = layout;
  const { bad_rows: policy } = options;
  const [skipped, short] = [new SkippedRows(), new ShortRows(layout.columns)];
  const notes: LeftOut = { warnings: [], footer: [] };
  let hasGaps = false;

  function mayPad(row: CsvRow): boolean {
    if (row.broken || row.cells.length > width) return false;
    return policy === 'pad' || (policy === undefined && !row.unended && short.isAligned(row));
  }

  function mend(row: CsvRow): string {
    if (leftOut.has(row.line)) return '';
    if (isEven(row, layout)) short.noteFull(row);
    else if (mayPad(row)) short.notePadded(row);
    else {
      if (policy !== 'skip') throw unevenRow(row, layout);
      skipped.add(row.line);
      return '';
    }
    // With one column, a blank line between values is how a null is written.
    const nulls = width === 1 ? '\n'.repeat(row.gap) : '';
    hasGaps ||= row.gap > 0 && width > 1;
    let text = spell(row.cells[0]);
    for (let column = 1; column < width; column++) text += `,${spell(row.cells[column])}`;
    if (text.length * 3 > MAX_ROW_BYTES && Buffer.byteLength(text) >= MAX_ROW_BYTES) throw rowTooLong(row.line);
    return `${nulls}${text}\n`;
  }

  async function* lines(): AsyncIterable<string> {
    yield `${','.repeat(width - 1)}names\n`;
    for await (const rows of bodyRows(path, layout, options, notes)) yield rows.map(mend).join('');
  }

  const table = scratchPath(workspace);
  await pipeline(lines, createWriteStream(table));
  const doubtful = policy === undefined && short.firstDoubtful();
  if (doubtful) throw unevenRow(doubtful, layout);
  notes.warnings.push(...(hasGaps ? [BLANK_ROWS] : []), ...short.warnings(), ...skipped.warnings());
  return { ...(await scanOf(table, width, ',', true)), ...notes };
}

function spell(cell: string | null = null): string {
  if (cell === null) return '';
  return /^$|^\s|[",\r\n]/.test(cell) ? quoteName(cell) : cell;
}

function isEven({ cells, broken }: CsvRow, { width, header }: CsvLayout): boolean {
  if (broken || cells.length === width) return !broken;
  // A delimiter at the end of only the header, or of only some rows, hides no value.
  const spare = cells.length > width ? cells.slice(width) : header?.slice(cells.length);
  return spare?.every((cell) => !cell?.trim()) === true;
}

function unevenRow(row: Row & Partial<CsvRow>, { width, top, dialect }: CsvLayout): CisternError {
  if (row.broken) return brokenRow(row);
  const { cells } = row;
  const isShort = cells.length < width;
  return new CisternError(
    'bad_data',
    `Line ${row.line} has ${cells.length} ${cells.length === 1 ? 'value' : 'values'}, but line ${top.line} has ${width}: ` +
      shorten(cells.join(dialect.delimiter), 100),
    [
      isShort && row.unended && 'The file ends in that row, so it may have been cut short.',
      'Correct the row, and quote any value that contains the delimiter.',
      'If the table was not found, set options.delimiter, skip_lines or skip_footer.',
      isShort && 'If the row only lacks empty cells at its end, set options.bad_rows to "pad".',
      SKIP_HINT,
    ]
      .filter(Boolean)
      .join(' '),
  );
}

/** The first line on which a column has this value. */
export async function lineOfValue(path: string, layout: CsvLayout, column: number, value: string): Promise<number> {
  const wanted = value.trim();
  for await (const rows of rowsBelowHeader(path, layout)) {
    const found = rows.find(
      (row) => row.cells[column]?.trim() === wanted && !row.broken && row.cells.length <= layout.width + 1,
    );
    if (found) return found.line;
  }
  return layout.top.line;
}

async function scanOf(
  path: string,
  width: number,
  delimiter: string,
  header: boolean,
): Promise<Omit<TextTable, keyof LeftOut>> {
  const columns = Array.from({ length: width }, (_, column) => `c${column}: 'VARCHAR'`);
  const from = `read_csv(${quoteText(path)}, auto_detect = false, columns = {${columns.join(', ')}}, header = ${header},
    delim = ${quoteText(delimiter)}, quote = '"', escape = '"', allow_quoted_nulls = false, strict_mode = true,
    max_line_size = ${MAX_ROW_BYTES}, buffer_size = ${MAX_ROW_BYTES * 2}, compression = 'none', hive_partitioning = false)`;
  return { from, sizeBytes: (await stat(path)).size };
}
