import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import { checkColumnCount, MAX_ROW_BYTES } from '../../relations/limits.ts';
import { SKIP_HINT } from '../bad-rows.ts';
import type { ImportOptions } from '../options.ts';
import { looksLikeData } from '../text/column-reading.ts';
import { refuseOtherText } from '../text/detect.ts';
import { readEdge } from '../text/files.ts';
import { looksLikeNumber } from '../text/number-reading.ts';
import { isBlank, type Row, rowTooLong, splitRows } from './rows.ts';

/** Where the table is in a file, and how it is written. */
export interface CsvLayout {
  delimiter: string;
  /** The byte offset and the line of the table's first row, which may be its header. */
  start: number;
  line: number;
  /** Absent when the first row is data. */
  header: string[] | undefined;
  width: number;
  /** A space follows every delimiter. */
  spaced: boolean;
  /** The table stands in a Markdown code block, whose last line has to go too. */
  fenced: boolean;
  warnings: string[];
}

const DELIMITERS = ['\t', ';', '|', ','];
const HEAD_BYTES = 2 ** 18;
const HEAD_ROWS = 100;

export async function findLayout(path: string, options: ImportOptions): Promise<CsvLayout> {
  let bytes = await readEdge(path, 'start', HEAD_BYTES);
  let final = bytes.length < HEAD_BYTES;
  if (!final && bytes.toString('latin1').split(/[\r\n]+/).length < (options.skip_lines ?? 0) + 10) {
    bytes = await readEdge(path, 'start', MAX_ROW_BYTES);
    final = bytes.length < MAX_ROW_BYTES;
  }
  const head = bytes.toString('utf8');
  if (!options.skip_lines) refuseOtherText(head);

  const skipping = String.raw`^\uFEFF?(?:[^\r\n]*(?:\r\n?|\n|$)){${options.skip_lines ?? 0}}`;
  const markers = /(```\w*(?:\r\n?|\n))?(?:"?sep=(.)"?(?:\r\n?|\n))?/.source;
  const [above = '', fence, declared] = new RegExp(skipping + markers).exec(head) ?? [];
  const firstLine = above.split(/\r\n?|\n/).length;
  const rowsBy = (delimiter: string): Row[] =>
    splitRows(head.slice(above.length), delimiter, final, firstLine, HEAD_ROWS).rows;

  const delimiter = checkedDelimiter(options.delimiter ?? declared) ?? chooseDelimiter(rowsBy, options);
  const rows = rowsBy(delimiter);
  const first = firstTableRow(rows, options);
  if (!first && !final && rows.length < HEAD_ROWS) throw rowTooLong(firstLine + rows.length);
  if (!first) throw new CisternError('bad_data', 'The CSV data is empty.', 'Send at least a row of column names.');
  if (first.broken) throw brokenRow(first);
  checkColumnCount(first.cells.length);

  const body = rows.filter((row) => row.line > first.line && !isBlank(row));
  const hasHeader = options.header ?? isHeader(first, body);
  const titles = rows.filter((row) => row.line < first.line && !isBlank(row));
  const spacedRow = ({ cells }: Row): boolean => cells.slice(1).every((cell) => cell?.startsWith(' '));
  const spaced = hasHeader && first.cells.length > 1 && spacedRow(first);
  const lastLine = body.at(-1)?.line ?? 0;
  const gaps =
    first.cells.length > 1 && rows.some((row) => row.line > first.line && row.line < lastLine && isBlank(row));
  const title = shorten(titles[0]?.cells.filter(Boolean).join(' ') ?? '', 60);
  const warnings = [
    options.delimiter === undefined &&
      /[;|]/.test(delimiter) &&
      `Columns were split at "${delimiter}" (options.delimiter).`,
    titles.length > 0 &&
      `The table starts at line ${first.line}. What is above it ("${title}") was skipped (options.skip_lines).`,
    options.header === undefined &&
      !hasHeader &&
      `Line ${first.line} looks like data, not column names, and was kept as a row (options.header).`,
    options.header === undefined &&
      hasHeader &&
      hasData(first) &&
      `Line ${first.line} was read as column names, though some look like data (options.header).`,
    spaced && 'The space after each delimiter was dropped.',
    fence !== undefined && 'The Markdown code fence around the table was skipped.',
    gaps && BLANK_ROWS,
  ];
  return {
    delimiter,
    start: Buffer.byteLength(head.slice(0, above.length + first.start)),
    line: first.line,
    header: hasHeader ? first.cells.map((cell) => cell ?? '') : undefined,
    width: first.cells.length,
    spaced,
    fenced: fence !== undefined,
    warnings: warnings.filter((warning) => warning !== false),
  };
}

export const BLANK_ROWS = 'Blank rows were skipped.';

export function brokenRow({ line }: Row): CisternError {
  return new CisternError(
    'bad_data',
    `Line ${line} has a quoted value that is not closed properly.`,
    `Close the quote, and write a quote inside a value as two (""). ${SKIP_HINT}`,
  );
}

function checkedDelimiter(given: string | undefined): string | undefined {
  if (given === '\\t' || given === 'tab') return '\t';
  if (given === undefined || /^[^"\r\n\0\p{Surrogate}]$/u.test(given)) return given;
  throw new CisternError(
    'invalid_argument',
    `${JSON.stringify(given)} cannot be the delimiter.`,
    'Give one character other than a quote or a line end, such as ";" or "\\t".',
  );
}

function chooseDelimiter(rowsBy: (delimiter: string) => Row[], options: ImportOptions): string {
  let best: { delimiter: string; share: number; width: number } | undefined;
  for (const delimiter of DELIMITERS) {
    const rows = rowsBy(delimiter);
    const first = firstTableRow(rows, options);
    const width = first?.cells.length ?? 0;
    if (!first || width < 2) continue;
    const filled = rows.filter((row) => !isBlank(row));
    const even = filled.filter((row) => row.cells.length === width && !row.broken && !splitsQuotes(row));
    const share = even.length / filled.length;
    // Decimal commas split 1,5;2,5 into one part more than the semicolon does.
    const wider = best && width > best.width + (delimiter === ',' ? 1 : 0);
    if (!best || share > best.share || (share === best.share && wider)) best = { delimiter, share, width };
  }
  if (best) return best.delimiter;
  // One column. Its commas are errors unless they are all inside numbers.
  const split = rowsBy(',').filter(({ cells }) => cells.length > 1);
  return split.length > 0 && split.every(({ cells }) => looksLikeNumber(cells.join(','))) ? '\t' : ',';
}

/** The delimiter cut through a value that another delimiter would have found quoted. */
function splitsQuotes({ cells }: Row): boolean {
  return cells.some((cell) => cell !== null && /^[^"]*[,;\t|]"[^"]*$/.test(cell));
}

function filledCount({ cells }: Row): number {
  return cells.filter((cell) => cell?.trim()).length;
}

function hasData({ cells }: Row): boolean {
  return cells.some((cell) => cell !== null && looksLikeData(cell));
}

/** The first row that is not blank, or a later one where all above it is plainly a title or export details. */
function firstTableRow(rows: Row[], options: ImportOptions): Row | undefined {
  const filled = rows.filter((row) => !isBlank(row));
  const [top] = filled;
  if (!top || options.skip_lines !== undefined || options.header === false) return top;

  const tally = new Map<number, number>();
  for (const { cells } of filled) tally.set(cells.length, (tally.get(cells.length) ?? 0) + 1);
  const [width = 0] = [...tally].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];
  const fullest = Math.max(...filled.filter(({ cells }) => cells.length === width).map(filledCount));
  const enough = Math.max(fullest / 2, Math.min(2, fullest - 1));
  const index = filled.findIndex((row) => row.cells.length === width && filledCount(row) > enough);
  const candidate = filled[index];
  if (!candidate || index === 0 || candidate.broken) return top;

  const [above, body] = [filled.slice(0, index), filled.slice(index + 1)];
  if (hasData(candidate) && !isYearHeader(candidate)) return top;
  const setApart = rows.indexOf(candidate) - rows.indexOf(top) > index;
  const sparse = above.every((row) => filledCount(row) <= Math.max(1, width / 2));
  const headsData = typedColumns(candidate, body).some((column) => candidate.cells[column]?.trim());
  // A row of names with a gap, above a row that lacks its numbers, must not pass for a title.
  return (setApart && (sparse || headsData)) || (sparse && headsData) ? candidate : top;
}

/** The columns in which the rows below hold mostly numbers, dates or booleans. */
function typedColumns({ cells }: Row, body: Row[]): number[] {
  const sample = body.slice(0, 10);
  return [...cells.keys()].filter((column) => {
    const values = sample.flatMap((row) => row.cells[column] || []);
    return values.filter(looksLikeData).length * 2 > values.length;
  });
}

/** Such as country,2019,2020. */
function isYearHeader({ cells }: Row): boolean {
  const numbers = cells.filter((cell) => cell !== null && looksLikeData(cell));
  const years = numbers.filter((cell) => /^ ?(19|20)\d\d$/.test(cell ?? ''));
  return years.length === numbers.length && new Set(years).size === years.length;
}

function isHeader(first: Row, body: Row[]): boolean {
  if (!hasData(first)) return true;
  if (body.length === 0) return isYearHeader(first);
  const typed = typedColumns(first, body);
  const named = (cell: string | null | undefined): boolean => Boolean(cell?.trim()) && !looksLikeData(cell ?? '');
  if (typed.length === 0 || typed.some((column) => named(first.cells[column]))) return true;
  const yearsBelow = body.slice(0, 10).every((row) => hasData(row) && isYearHeader(row));
  return isYearHeader(first) && !yearsBelow;
}
