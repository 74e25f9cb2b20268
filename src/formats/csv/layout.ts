import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import { checkColumnCount, MAX_ROW_BYTES } from '../../relations/limits.ts';
import { SKIP_HINT } from '../bad-rows.ts';
import type { Precedent } from '../layout/first-row.ts';
import type { Row } from '../layout/row.ts';
import { findTable, type TablePlace } from '../layout/table.ts';
import type { ImportOptions } from '../options.ts';
import { refuseOtherText } from '../text/detect.ts';
import { readEdge } from '../text/files.ts';
import { chooseDelimiter } from './delimiter.ts';
import { type CsvDialect, checkedDelimiter, dialectOf } from './dialect.ts';
import { type CsvRow, rowTooLong, splitRows } from './rows.ts';

/** Where the table is in a file, and how it is written. */
export interface CsvLayout extends TablePlace<CsvRow>, Pick<LayoutClues, 'footerLabels'> {
  dialect: CsvDialect;
  /** The byte offset of `top`, and its first line as it is written. */
  start: number;
  topText: string;
  /** A space follows every delimiter. */
  spaced: boolean;
  /** The table stands in a Markdown code block, whose last line has to go too. */
  fenced: boolean;
  /** There are comments above the table, so there may be more in it. */
  commented: boolean;
}

/** What is known of a file beside its text. */
export interface LayoutClues extends Precedent {
  delimiter?: string | undefined;
  /** Of the rows that were dropped from the end of the last file. */
  footerLabels?: string[] | undefined;
  /** A sheet's merged cells, by line. */
  spans?: Map<number, Row['spans']> | undefined;
}

export const BLANK_ROWS = 'Blank rows were skipped.';

const HEAD_BYTES = 2 ** 18;
const HEAD_ROWS = 100;
const LINE_END = /\r\n?|\n/;

export async function findLayout(path: string, options: ImportOptions, clues: LayoutClues): Promise<CsvLayout> {
  const { head, final } = await readHead(path, options.skip_lines ?? 0);
  if (!options.skip_lines) refuseOtherText(head);

  const skipping = String.raw`^\uFEFF?((?:[^\r\n]*(?:\r\n?|\n|$)){${options.skip_lines ?? 0}})`;
  const markers = /(```\w*(?:\r\n?|\n))?(?:"?sep=(.)"?(?:\r\n?|\n))?/.source;
  const [above = '', skipped = '', fence, declared] = new RegExp(skipping + markers).exec(head) ?? [];
  const place = { line: above.split(LINE_END).length, gap: 0 };
  const text = head.slice(above.length);
  // Comments can be many, and tell nothing of the table.
  const comments = /^(?:#.*(?:\r\n?|\n)){0,2000}/.exec(text)?.[0].split(LINE_END).length ?? 0;
  const splitBy = (delimiter: string): ReturnType<typeof splitRows> =>
    splitRows(text, dialectOf(delimiter, options), final, place, HEAD_ROWS + comments);

  const delimiter =
    checkedDelimiter(options.delimiter ?? declared) ??
    chooseDelimiter((each) => splitBy(each).rows, options, clues.delimiter);
  const { rows, line } = splitBy(delimiter);
  if (rows.length === 0 && !final) throw rowTooLong(line);
  if (rows.length === 0)
    throw new CisternError('bad_data', 'The CSV data is empty.', 'Send at least a row of column names.');
  for (const row of rows) row.spans = clues.spans?.get(row.line);

  const table = findTable(rows, options, clues);
  const { top, header, width, body } = table;
  if (top.broken) throw brokenRow(top);
  checkColumnCount(width);
  const spaced = header !== undefined && width > 1 && top.cells.slice(1).every((cell) => cell?.startsWith(' '));
  const warnings = [
    options.delimiter === undefined &&
      /[^,\t]/.test(delimiter) &&
      `Columns were split at "${delimiter}" (options.delimiter).`,
    skipped !== '' && skippedLines(skipped),
    ...table.warnings,
    spaced && 'The space after each delimiter was dropped.',
    fence !== undefined && 'The Markdown code fence around the table was skipped.',
    width > 1 && body.some((row) => row !== top && row.gap > 0) && BLANK_ROWS,
  ];
  return {
    ...table,
    dialect: dialectOf(delimiter, options),
    start: Buffer.byteLength(head.slice(0, above.length + top.start)),
    topText: text.slice(top.start).split(LINE_END, 1)[0] ?? '',
    footerLabels: clues.footerLabels,
    spaced,
    fenced: fence !== undefined,
    commented: rows[0] !== top && rows[0]?.cells[0]?.startsWith('#') === true,
    warnings: warnings.filter((warning) => warning !== false),
  };
}

async function readHead(path: string, linesAbove: number): Promise<{ head: string; final: boolean }> {
  const bytes = await readEdge(path, 'start', HEAD_BYTES);
  const isEnough = bytes.toString('latin1').split(/[\r\n]+/).length >= linesAbove + 10;
  if (bytes.length < HEAD_BYTES || isEnough) return { head: bytes.toString(), final: bytes.length < HEAD_BYTES };
  const more = await readEdge(path, 'start', MAX_ROW_BYTES);
  return { head: more.toString(), final: more.length < MAX_ROW_BYTES };
}

function skippedLines(skipped: string): string {
  const lines = skipped.replace(/(\r\n?|\n)$/, '').split(LINE_END);
  const filled = lines
    .filter((line) => /[^\s,;|"]/.test(line))
    .map(
      (line) =>
        `"${shorten(
          line
            .slice(0, 200)
            .replaceAll('"', '')
            .replace(/[\s,;|]+$/, ''),
          60,
        )}"`,
    );
  const shown = filled.length > 3 ? [...filled.slice(0, 2), '…', filled.at(-1)] : filled;
  return `options.skip_lines left out ${lines.length} line(s): ${shown.join(', ') || 'all blank'}.`;
}

export function brokenRow({ line }: Row): CisternError {
  return new CisternError(
    'bad_data',
    `Line ${line} has a quoted value that is not closed properly.`,
    'Close the quote, and write a quote inside a value as two (""). If quotes are only text, set options.quote to ""; ' +
      `if inner ones are not doubled, set options.escape to "". ${SKIP_HINT}`,
  );
}
