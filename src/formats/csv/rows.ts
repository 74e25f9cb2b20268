import { createReadStream } from 'node:fs';
import { CisternError } from '../../common/errors.ts';
import { escapePattern } from '../../common/text.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import type { Row } from '../layout/row.ts';
import { type CsvDialect, Quoting } from './dialect.ts';

/**
 * DuckDB reads the data. This splitter does what it cannot: look at the top of a file before its layout is known,
 * count physical lines for messages, and mend a file that DuckDB's strict mode turns down.
 */
export interface CsvRow extends Row {
  /** Where the row starts in the text that was split. */
  start: number;
  /** A quote is never closed, or text follows a closing one. */
  broken: boolean;
  /** The file ends in it, with no line end. */
  unended: boolean;
  /** The row as it is written, where a quoted value holds the delimiter. */
  written?: string;
}

/** A place between rows. */
export interface RowPlace {
  line: number;
  /** The blank rows just before it. */
  gap: number;
}

export interface Split extends RowPlace {
  rows: CsvRow[];
  /** The unfinished row at the end of the text. */
  rest: string;
}

/** Batches this small are collected while they are young. */
const BATCH_BYTES = 2 ** 16;
const LINE_END = /\r\n?|\n/g;

function isBlank({ cells }: Row): boolean {
  return cells.every((cell) => cell === null) || (cells.length === 1 && cells[0] !== '' && !cells[0]?.trim());
}

/** `final` says that the text runs to the end of the file. */
export function splitRows(
  text: string,
  dialect: CsvDialect,
  final: boolean,
  { line, gap }: RowPlace = { line: 1, gap: 0 },
  most = Infinity,
): Split {
  const { delimiter } = dialect;
  const cellEnd = new RegExp(`${escapePattern(delimiter)}|\r\n?|\n|$`, 'g');
  const quoting = new Quoting(text, dialect);
  const endFrom = (position: number): RegExpExecArray => {
    cellEnd.lastIndex = position;
    let end = cellEnd.exec(text) as RegExpExecArray;
    while (end[0] && quoting.isEscaped(end.index, position)) end = cellEnd.exec(text) as RegExpExecArray;
    return end;
  };
  const rows: CsvRow[] = [];
  let position = 0;
  while (position < text.length && rows.length < most) {
    const row: CsvRow = { cells: [], line, gap, start: position, broken: false, unended: false };
    const unfinished = (): Split => ({ rows, rest: text.slice(row.start), line: row.line, gap });
    let end: RegExpExecArray;
    let holdsDelimiter = false;
    do {
      end = endFrom(position);
      let cell = text.slice(position, end.index) || null;
      const open = cell === null ? -1 : quoting.opening(position);
      if (open !== -1) {
        const close = quoting.closing(open);
        if (close === -1 && !final) return unfinished();
        const after = close === -1 ? end : endFrom(close + 1);
        if (close !== -1 && /^ *$/.test(text.slice(close + 1, after.index))) {
          cell = quoting.unescaped(text.slice(open + 1, close));
          line += cell.match(LINE_END)?.length ?? 0;
          holdsDelimiter ||= cell.includes(delimiter);
          end = after;
        } else {
          // Tab-separated files are often written with no quoting at all, so there a stray quote is text.
          row.broken ||= delimiter !== '\t';
        }
      } else if (cell && quoting.hasEscape) {
        line += cell.match(LINE_END)?.length ?? 0;
        cell = quoting.unescaped(cell);
      }
      row.cells.push(cell);
      position = end.index + end[0].length;
    } while (end[0] === delimiter);
    if (position >= text.length && !final) return unfinished();
    row.unended = end[0] === '';
    if (holdsDelimiter) row.written = text.slice(row.start, position);
    gap = isBlank(row) ? gap + 1 : 0;
    if (gap === 0) rows.push(row);
    line++;
  }
  return { rows, rest: text.slice(position), line, gap };
}

/** The rows of a UTF-8 file from a byte offset on, a batch at a time. */
export async function* streamRows(
  path: string,
  dialect: CsvDialect,
  start: number,
  line: number,
): AsyncIterable<CsvRow[]> {
  let split: Split = { rows: [], rest: '', line, gap: 0 };
  let unread = '';
  for await (const chunk of createReadStream(path, { encoding: 'utf8', start, highWaterMark: BATCH_BYTES })) {
    unread += chunk;
    // A long row is split again from its start, so that is put off until the text has doubled.
    if (unread.length < Math.min(split.rest.length, MAX_ROW_BYTES / 8)) continue;
    split = splitRows([split.rest, unread].join(''), dialect, false, split);
    unread = '';
    yield split.rows;
    if (Buffer.byteLength(split.rest) > MAX_ROW_BYTES) throw rowTooLong(split.line);
  }
  yield splitRows(split.rest + unread, dialect, true, split).rows;
}

export function rowTooLong(line: number): CisternError {
  return new CisternError(
    'limit_exceeded',
    `The row at line ${line} is longer than the limit of ${MAX_ROW_BYTES / 2 ** 20} MiB.`,
    'Look for a quote there that is never closed, or set options.quote to "". If the row really is that long, upload Parquet.',
  );
}
