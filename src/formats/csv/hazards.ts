import { createReadStream } from 'node:fs';
import { MAX_ROW_BYTES } from '../../relations/limits.ts';
import { CHUNK_BYTES } from '../text/files.ts';
import type { CsvLayout } from './layout.ts';

/** Enough of the chunk before to see a delimiter and a space in front of a quote. */
const OVERLAP = 8;

/**
 * Whether DuckDB could misread the table without an error. It takes a lone carriage return among CRLFs for one of
 * them, and can swallow the character after it. And it drops a row that outruns its buffer at the end of the file.
 */
export async function misleadsDuckdb(path: string, { start, delimiter }: CsvLayout): Promise<boolean> {
  const endsRow = rowEndFinder(delimiter);
  let before = '\n';
  let rowBytes = 0;
  for await (const chunk of createReadStream(path, { start, encoding: 'latin1', highWaterMark: CHUNK_BYTES })) {
    if ((before.endsWith('\r') && chunk[0] !== '\n') || (chunk.includes('\r') && /\r[^\n]/.test(chunk))) return true;
    rowBytes = endsRow(before, chunk) ? 0 : rowBytes + chunk.length;
    // The row may also fill most of the chunks on either side.
    if (rowBytes > MAX_ROW_BYTES - 2 * CHUNK_BYTES) return true;
    before = (before + chunk.slice(-OVERLAP)).slice(-OVERLAP);
  }
  return before.endsWith('\r');
}

/** Says of each chunk in turn whether it has a line end outside quotes. */
function rowEndFinder(delimiter: string): (before: string, chunk: string) => boolean {
  const separator = Buffer.from(delimiter).toString('latin1');
  const startsCell = (text: string, at: number): boolean => text[at - 1] === '\n' || text.endsWith(separator, at);
  let state: 'plain' | 'quoted' | 'closed' = 'plain';

  return (before, chunk) => {
    // With `+`, V8's optimiser copies the whole text again at each quote, and a few MB take minutes.
    const text = [before, chunk].join('');
    let found = false;
    let position = before.length;
    let lineEnd = text.indexOf('\n', position);
    while (position < text.length) {
      const quote = text.indexOf('"', position);
      if (!found && state !== 'quoted') {
        if (lineEnd !== -1 && lineEnd < position) lineEnd = text.indexOf('\n', position);
        found = lineEnd !== -1 && (quote === -1 || lineEnd < quote);
      }
      if (state === 'closed' && quote !== position) state = 'plain';
      if (quote === -1) break;
      // A quote in the middle of a plain value is text, and one straight after a closing quote is an escape.
      if (state === 'quoted') state = 'closed';
      else if (
        state === 'closed' ||
        startsCell(text, quote) ||
        (text[quote - 1] === ' ' && startsCell(text, quote - 1))
      )
        state = 'quoted';
      position = quote + 1;
    }
    return found;
  };
}
