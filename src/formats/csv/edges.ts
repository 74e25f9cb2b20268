import { FOOTER_ROWS, footerStart } from '../layout/below.ts';
import { TotalSuspects } from '../layout/totals/suspects.ts';
import { mightHoldTotal } from '../layout/words.ts';
import { CHUNK_BYTES, readEdge } from '../text/files.ts';
import type { CsvLayout } from './layout.ts';
import { type CsvRow, splitRows } from './rows.ts';

/** What the two ends of a file suggest. They spare a plain file the reading of every row in JavaScript. */
export interface Edges {
  mayHaveTotals: boolean;
  mayHaveFooter: boolean;
  /** DuckDB would take blank lines at the end of a single column for nulls. */
  endsInBlanks: boolean;
}

const EDGE_BYTES = CHUNK_BYTES / 4;

/** A table with subtotals has one near its start or its end. */
export async function lookAtEdges(
  path: string,
  { dialect, body, columns, width, topText, footerLabels }: CsvLayout,
): Promise<Edges> {
  const tail = (await readEdge(path, 'end', EDGE_BYTES)).toString();
  const endsInBlanks = /(\r\n|\r(?!\n)|\n)\s*[\r\n]$/.test(tail.slice(-64));
  if (width === 1) return { mayHaveTotals: false, mayHaveFooter: false, endsInBlanks };
  const head = tail.length * 4 < EDGE_BYTES ? '' : (await readEdge(path, 'start', EDGE_BYTES)).toString();
  // Each line is split alone, since the tail may begin inside a quoted value.
  const rowOf = (line: string): CsvRow | undefined => splitRows(line, dialect, true).rows[0];
  const lines = tail.split(/\r\n?|\n/);
  const last: CsvRow[] = [];
  for (let index = lines.length - 1; index >= 0 && last.length < FOOTER_ROWS; index--) {
    const row = rowOf(lines[index] as string);
    if (row) last.unshift(row);
    else if (last[0]) last[0].gap++;
  }

  const suspects = new TotalSuspects(columns);
  const isLabelled = (line: string, index: number, all: string[]): boolean => {
    const row = line !== topText && mightHoldTotal(line) && rowOf(line);
    const sign = row && suspects.suspicion(row, rowOf(all[index - 1] ?? ''))?.sign;
    return sign === 'word' || sign === 'phrase';
  };
  const end = footerStart(last, columns, footerLabels);
  const ends = [
    [body[0], undefined],
    [last[end - 1], last[end - 2]],
  ];
  return {
    mayHaveTotals:
      ends.some(([row, before]) => row && suspects.suspicion(row, before)) ||
      [...lines, ...head.split(/[\r\n]+/)].some(isLabelled),
    mayHaveFooter: end < last.length || last.at(-1)?.broken === true,
    endsInBlanks: false,
  };
}
