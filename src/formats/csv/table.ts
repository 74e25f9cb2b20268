import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { CisternError } from '../../common/errors.ts';
import { quoteName, quoteText } from '../../common/sql.ts';
import { shorten } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import type { Workspace } from '../../relations/relation.ts';
import { SKIP_HINT, SkippedRows } from '../bad-rows.ts';
import type { ImportOptions } from '../options.ts';
import { scratchPath } from '../text/files.ts';
import { BLANK_ROWS, brokenRow, type CsvLayout } from './layout.ts';
import { isBlank, type Row, rowTooLong, streamRows } from './rows.ts';

/** A file's rows as DuckDB sees them: text columns named c0, c1 and so on. */
export interface TextTable {
  from: string;
  warnings: string[];
}

/** The table as it stands in the file, for DuckDB to parse strictly. */
export async function tableAsWritten(workspace: Workspace, path: string, layout: CsvLayout): Promise<TextTable> {
  let table = path;
  if (layout.start > 0) {
    // DuckDB's own `skip` counts rows, and a title need not be a valid one.
    table = scratchPath(workspace);
    await pipeline(createReadStream(path, { start: layout.start }), createWriteStream(table));
  }
  return { from: scanSql(table, layout.width, layout.delimiter, layout.header !== undefined), warnings: [] };
}

/** The table rewritten with even rows and one kind of line end. A row that cannot be mended is an error, or skipped. */
export async function mendedTable(
  workspace: Workspace,
  path: string,
  layout: CsvLayout,
  options: ImportOptions,
): Promise<TextTable> {
  const footer = (options.skip_footer ?? 0) + (layout.fenced ? 1 : 0);
  const skipped = new SkippedRows();
  let blanks = 0;
  let blanksSkipped = false;

  function mend(row: Row): string {
    if (isBlank(row)) {
      blanks++;
      return '';
    }
    const fault = faultOf(row, layout);
    if (fault) {
      if (options.bad_rows !== 'skip') throw fault();
      skipped.add(row.line);
      return '';
    }
    // With one column, a blank line between values is how a null is written.
    const nulls = layout.width === 1 ? '\n'.repeat(blanks) : '';
    blanksSkipped ||= blanks > 0 && layout.width > 1;
    blanks = 0;
    const cells = Array.from({ length: layout.width }, (_, column) => row.cells[column] ?? null);
    const text = cells.map((cell) => (cell === null ? '' : quoteName(cell))).join(',');
    if (text.length * 3 > MAX_ROW_BYTES && Buffer.byteLength(text) >= MAX_ROW_BYTES) throw rowTooLong(row.line);
    return `${nulls}${text}\n`;
  }

  async function* lines(): AsyncIterable<string> {
    yield `${','.repeat(layout.width - 1)}names\n`;
    let held: Row[] = [];
    for await (const rows of dataRows(path, layout)) {
      const pending = held.concat(rows);
      const end = footer === 0 ? pending.length : footerStart(pending, footer);
      held = pending.slice(end).filter((row) => !isBlank(row));
      yield pending.slice(0, end).map(mend).join('');
    }
  }

  const table = scratchPath(workspace);
  await pipeline(lines, createWriteStream(table));
  const warnings = [...(blanksSkipped || blanks > 0 ? [BLANK_ROWS] : []), ...skipped.warnings()];
  return { from: scanSql(table, layout.width, ',', true), warnings };
}

function footerStart(rows: Row[], footer: number): number {
  let filled = 0;
  return Math.max(
    0,
    rows.findLastIndex((row) => !isBlank(row) && ++filled === footer),
  );
}

async function* dataRows(path: string, layout: CsvLayout): AsyncIterable<Row[]> {
  for await (const rows of streamRows(path, layout.delimiter, layout.start, layout.line)) {
    yield layout.header ? rows.filter((row) => row.line > layout.line) : rows;
  }
}

/** What is wrong with a row, if anything. The error is made on demand, since skipped rows can be millions. */
function faultOf(row: Row, { width, header, line, delimiter }: CsvLayout): (() => CisternError) | undefined {
  if (row.broken) return () => brokenRow(row);
  const { cells } = row;
  if (cells.length === width) return undefined;
  // A delimiter at the end of only the header, or of only some rows, hides no value.
  const spare = cells.length > width ? cells.slice(width) : header?.slice(cells.length);
  if (spare?.every((cell) => !cell?.trim())) return undefined;
  return () =>
    new CisternError(
      'bad_data',
      `Line ${row.line} has ${cells.length} ${cells.length === 1 ? 'value' : 'values'}, but line ${line} has ${width}: ` +
        shorten(cells.join(delimiter), 100),
      'Correct the row, and quote any value that contains the delimiter. If the table was not found, set ' +
        `options.delimiter, skip_lines or skip_footer. ${SKIP_HINT}`,
    );
}

/** The first line on which a column has this value. */
export async function lineOfValue(path: string, layout: CsvLayout, column: number, value: string): Promise<number> {
  const wanted = value.trim();
  for await (const rows of dataRows(path, layout)) {
    const found = rows.find((row) => row.cells[column]?.trim() === wanted && !faultOf(row, layout));
    if (found) return found.line;
  }
  return layout.line;
}

function scanSql(path: string, width: number, delimiter: string, header: boolean): string {
  const columns = Array.from({ length: width }, (_, column) => `c${column}: 'VARCHAR'`);
  return `read_csv(${quoteText(path)}, auto_detect = false, columns = {${columns.join(', ')}}, header = ${header},
    delim = ${quoteText(delimiter)}, quote = '"', escape = '"', allow_quoted_nulls = false, strict_mode = true,
    max_line_size = ${MAX_ROW_BYTES}, buffer_size = ${MAX_ROW_BYTES * 2}, compression = 'none', hive_partitioning = false)`;
}
