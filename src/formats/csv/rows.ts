import { createReadStream } from 'node:fs';
import { CisternError } from '../../common/errors.ts';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { CHUNK_BYTES } from '../text/files.ts';

/**
 * DuckDB reads the data. This splitter does what it cannot: look at the top of a file before its layout is known,
 * count physical lines for messages, and mend a file that DuckDB's strict mode turns down.
 */
export interface Row {
  /** Null where there is nothing between the delimiters, not even quotes. */
  cells: (string | null)[];
  line: number;
  /** Where the row starts in the text that was split. */
  start: number;
  /** A quote is never closed, or text follows a closing one. */
  broken: boolean;
}

export interface Split {
  rows: Row[];
  /** The unfinished row at the end of the text, and its line. */
  rest: string;
  line: number;
}

const LINE_END = /\r\n?|\n/g;

export function isBlank({ cells }: Row): boolean {
  return cells.every((cell) => cell === null) || (cells.length === 1 && cells[0] !== '' && !cells[0]?.trim());
}

/** `final` says that the text runs to the end of the file. */
export function splitRows(text: string, delimiter: string, final: boolean, firstLine = 1, most = Infinity): Split {
  const cellEnd = new RegExp(`${delimiter.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}|\r\n?|\n|$`, 'g');
  const endFrom = (position: number): RegExpExecArray => {
    cellEnd.lastIndex = position;
    return cellEnd.exec(text) as RegExpExecArray;
  };
  const rows: Row[] = [];
  let line = firstLine;
  let position = 0;
  while (position < text.length && rows.length < most) {
    const row: Row = { cells: [], line, start: position, broken: false };
    let end: RegExpExecArray;
    do {
      end = endFrom(position);
      let cell = text.slice(position, end.index) || null;
      if (cell && /^ ?"/.test(cell)) {
        const open = text.indexOf('"', position);
        const close = closingQuote(text, open);
        if (close === -1 && !final) return { rows, rest: text.slice(row.start), line: row.line };
        const after = endFrom(close + 1);
        if (close !== -1 && /^ *$/.test(text.slice(close + 1, after.index))) {
          cell = text.slice(open + 1, close).replaceAll('""', '"');
          line += cell.match(LINE_END)?.length ?? 0;
          end = after;
        } else {
          // Tab-separated files are often written with no quoting at all, so there a stray quote is text.
          row.broken ||= delimiter !== '\t';
        }
      }
      row.cells.push(cell);
      position = end.index + end[0].length;
    } while (end[0] === delimiter);
    if (position >= text.length && !final) return { rows, rest: text.slice(row.start), line: row.line };
    rows.push(row);
    line++;
  }
  return { rows, rest: text.slice(position), line };
}

function closingQuote(text: string, open: number): number {
  let close = text.indexOf('"', open + 1);
  while (close !== -1 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
  return close;
}

/** The rows of a UTF-8 file from a byte offset on, a batch at a time. */
export async function* streamRows(path: string, delimiter: string, start: number, line: number): AsyncIterable<Row[]> {
  let split: Split = { rows: [], rest: '', line };
  for await (const chunk of createReadStream(path, { encoding: 'utf8', start, highWaterMark: CHUNK_BYTES })) {
    split = splitRows(split.rest + chunk, delimiter, false, split.line);
    yield split.rows;
    if (Buffer.byteLength(split.rest) > MAX_ROW_BYTES) throw rowTooLong(split.line);
  }
  yield splitRows(split.rest, delimiter, true, split.line).rows;
}

export function rowTooLong(line: number): CisternError {
  return new CisternError(
    'limit_exceeded',
    `The row at line ${line} is longer than the limit of ${MAX_ROW_BYTES / 2 ** 20} MiB.`,
    'Look for a quote there that is never closed. If the row really is that long, upload Parquet.',
  );
}
