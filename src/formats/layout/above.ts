/** What stands above a table: comments, a title, an account's details, a summary. */

import { judgeFirstRow } from './first-row.ts';
import { isUnitsRow } from './header-rows.ts';
import { type CellKind, columnKinds, fitsColumns, hasData, isTyped, namedColumns, SAMPLE_ROWS } from './kinds.ts';
import { filledColumns, filledCount, filledTexts, hasTwins, type Row, textAt, wordCount } from './row.ts';
import { columnWordCount, hasColumnWord } from './words.ts';

/** A row that may be the header, seen from a row above it. */
interface Site {
  header: Row;
  width: number;
  columns: CellKind[];
  /** It has names above numbers or dates. */
  headsData: boolean;
  /** It is not just a row of data with a word where a number is missing. */
  convinces: boolean;
  /** A blank row lies between the two. */
  setApart: boolean;
}

const MOST_ROWS_ABOVE = 80;
/** A row with more cells is the table's own, if only a row of its header. */
const WIDEST_DETAIL = 40;

/** A row is no part of the table below it if any of these holds. */
export const ABOVE_RULES = {
  /** A cell or two, above a fuller row of names. */
  title(row, { header, width, headsData, convinces, setApart }) {
    const filled = filledColumns(row);
    if (filled.length >= namesCount(header)) return false;
    const sparse = filled.length <= Math.max(1, width / 2);
    if (!headsData) {
      const padded = row.cells.length === width && wordCount(filledTexts(row).join(' ')) > filled.length;
      return sparse && (setApart || hasColumnWord(header) || padded);
    }
    const atTheLeft = filled.at(-1) === filled.length - 1;
    return sparse || ((atTheLeft || filled.length === 2) && (convinces || hasYear(row)));
  },

  /** A few words in each of two cells, above what columns are usually called. */
  wordyTitle: (row, { header }) =>
    filledCount(row) === 2 &&
    columnWordCount(row) === 0 &&
    columnWordCount(header) > 1 &&
    filledTexts(row).some((text) => wordCount(text) > 1),

  /** Such as "Account:", with its value. */
  labelledDetail(row) {
    const labels = filledTexts(row).map((text) => text.endsWith(':'));
    return labels[0] === true && labels.includes(false);
  },

  /** A period or a balance, which could not be one of the table's rows. */
  figure(row, { header, columns, headsData, convinces, setApart }) {
    if (!headsData || !convinces || hasTwins(filledTexts(header)) || !(hasData(row) || hasYear(row))) return false;
    return !fitsColumns(row, columns) || (setApart && hasColumnWord(header));
  },

  /** A narrower block with a blank row below it. */
  summaryBlock: (row, { header, headsData, setApart }) =>
    setApart && (headsData || hasColumnWord(header)) && filledCount(row) < filledCount(header),
} satisfies Record<string, (row: Row, site: Site) => boolean>;

/** A column may be called "#" or "#id", and a value may be "#ff0000". */
export function isComment(row: Row, width: number): boolean {
  const first = row.cells[0] ?? '';
  return first.startsWith('#') && (/^#[\s#]/.test(first) || row.cells.length !== width || filledCount(row) === 1);
}

/** The index of the row where the table starts. */
export function findTop(rows: Row[]): number {
  const start = afterComments(rows);
  let top = start;
  const wide = rows.findIndex((row) => filledCount(row) > WIDEST_DETAIL);
  const end = Math.min(rows.length, start + MOST_ROWS_ABOVE, wide === -1 ? Infinity : wide + 4);
  for (let index = start + 1; index < end; index++) {
    if (isHeaderBelow(rows.slice(start, index), rows[index] as Row, rows.slice(index + 1, index + 1 + SAMPLE_ROWS)))
      top = index;
  }
  return top === start ? start + titlesAboveData(rows.slice(start)) : top;
}

function afterComments(rows: Row[]): number {
  const below = rows.find((row) => !row.cells[0]?.startsWith('#'));
  const width = below?.cells.length ?? 1;
  const isNoValue = (row: Row): boolean => (width > 1 ? isComment(row, width) : /^#(\s|#|$)/.test(textAt(row, 0)));
  const start = below ? rows.findIndex((row) => !isNoValue(row)) : 0;
  const [last, first] = [rows[start - 1], rows[start]];
  if (!last || !first || filledCount(last) !== width || filledTexts(last).join().includes(':')) return start;
  // Some programs write the names as the last comment.
  return judgeFirstRow(first, rows.slice(start + 1)) === 'data' ? start - 1 : start;
}

function isHeaderBelow(above: Row[], header: Row, body: Row[]): boolean {
  const width = header.cells.length;
  const overflowing = body.filter((row) => (filledColumns(row).at(-1) ?? 0) >= width);
  const fullest = Math.max(2, ...body.map(filledCount));
  if (overflowing.length * 2 > body.length || namesCount(header) * 2 <= fullest) return false;
  const columns = columnKinds(body, width);
  const named = namedColumns(header, columns).length;
  const headsData = named > 0 || (hasData(header) && columns.some(isTyped));
  if (!headsData && (columns.some(isTyped) || hasData(header) || hasTwins(filledTexts(header)))) return false;

  const lastGap = [...above, header].findLastIndex((row) => row.gap > 0 || filledCount(row) === 0);
  const namesMuch = named > 1 || hasColumnWord(header);
  const isAbove = (row: Row, index: number): boolean => {
    const setApart = index < lastGap;
    const site = { header, width, columns, headsData, convinces: namesMuch || setApart, setApart };
    return filledCount(row) === 0 || Object.values(ABOVE_RULES).some((rule) => rule(row, site));
  };
  if (!above.every(isAbove) || isUnitsRow(header, columns)) return false;
  if (!hasData(header)) return true;
  // A number beside a word that stands for a missing one is a row of data. Years beside "Total" are names.
  return named > 0 ? hasYear(header) : judgeFirstRow(header, body) === 'names';
}

/** A table with no header may still have a title, where a blank row parts them. */
function titlesAboveData(rows: Row[]): number {
  const index = rows.findIndex((row) => filledCount(row) > 1);
  const first = rows[index];
  if (index < 1 || !first?.gap || !hasData(first)) return 0;
  const isTitle = (row: Row): boolean => !hasData(row) && wordCount(filledTexts(row).join()) > 1;
  return rows.slice(0, index).every(isTitle) ? index : 0;
}

/** The corner above a column of labels is often left empty. */
function namesCount(header: Row): number {
  const filled = filledCount(header);
  return filled === 1 && header.cells.length === 2 && !textAt(header, 0) ? 2 : filled;
}

function hasYear(row: Row): boolean {
  return filledTexts(row).some((text) => /(?<!\d)(19|20)\d\d(?!\d)/.test(text));
}
