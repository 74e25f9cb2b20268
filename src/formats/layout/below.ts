/** What stands below a table: a source, footnotes, a closing balance. */

import { type CellKind, cellKind, isTyped } from './kinds.ts';
import { filledColumns, filledCount, filledTexts, type Row, textAt, wordCount } from './row.ts';
import { isStatistic, startsAsNote, totalLabel } from './words.ts';

interface Site {
  columns: CellKind[];
  afterTotal: boolean;
  /** Of the rows that the caller dropped from the end of the last file. */
  labels: string[];
  /** A blank row or a total lies between it and the data. */
  setApart: boolean;
}

/** The most rows that are looked at. */
export const FOOTER_ROWS = 60;

/** A row at the end is no part of the table if any of these holds. */
export const BELOW_RULES = {
  /** Such as "Source: …" or "* estimated". An unquoted comma may have split it. */
  markedNote(row, { columns, setApart }) {
    const filled = filledColumns(row);
    const holdsValues = filled.some(
      (column) => column > 0 && isTyped(columns[column]) && isTyped(cellKind(textAt(row, column))),
    );
    const alone = filled.length === 1 && (setApart || columns.some(isTyped));
    return startsAsNote(filledTexts(row)[0] ?? '') && (alone || (setApart && !holdsValues));
  },

  sentence(row, { setApart }) {
    const [text = '', ...others] = filledTexts(row);
    return (
      setApart &&
      others.length === 0 &&
      textAt(row, 0) !== '' &&
      (wordCount(text) > 3 || /[:=]/.test(text)) &&
      cellKind(text) === 'text'
    );
  },

  likeTheLastFooter: (row, { labels }) => labels.includes(footerLabel(row)),

  statistic: (row, { afterTotal }) => afterTotal && isStatistic(filledTexts(row)[0] ?? ''),

  /** Such as "Closing balance" where the rows have their date or number. */
  wordsInTypedColumn(row, { columns, setApart }) {
    const label = textAt(row, 0);
    if (!isTyped(columns[0]) || cellKind(label) !== 'text' || /\d/.test(label.charAt(0))) return false;
    if (filledCount(row) === 1) return setApart || wordCount(label) > 1 || totalLabel(label) !== undefined;
    const isBalance = /balance|saldo|solde|kontostand|:$/i.test(label);
    return !isTotal(row) && (isBalance || (setApart && columns[0] === 'date' && filledCount(row) < columns.length));
  },
} satisfies Record<string, (row: Row, site: Site) => boolean>;

/** The index at which the notes start, among the last rows of a table. */
export function footerStart(rows: Row[], columns: CellKind[], labels: string[] = []): number {
  const lastTotal = rows.findLastIndex(isTotal);
  const isNote = (row: Row, setApart: boolean): boolean =>
    Object.values(BELOW_RULES).some((rule) =>
      rule(row, { columns, labels, setApart, afterTotal: lastTotal !== -1 && rows.indexOf(row) > lastTotal }),
    );
  const isEmpty = (row: Row): boolean => filledCount(row) === 0;
  let start = rows.length;
  for (let index = rows.length - 1; index >= Math.max(0, rows.length - FOOTER_ROWS); index--) {
    const [row, before] = [rows[index] as Row, rows[index - 1]];
    if (isEmpty(row)) continue;
    const setApart = row.gap > 0 || (before !== undefined && (isEmpty(before) || isTotal(before)));
    if (!isNote(row, setApart)) {
      if (filledCount(row) > 1 && !isNote(row, true)) break;
      continue;
    }
    // Below a note that is set apart, any lone cell is one too.
    const rest = rows.slice(index + 1, start);
    if (rest.every(isEmpty) || setApart) start = index;
  }
  while (start < rows.length && start > 0 && isEmpty(rows[start - 1] as Row)) start--;
  return start;
}

/** The letters of a row's first value, since its figures change from month to month. */
export function footerLabel(row: Row): string {
  return (filledTexts(row)[0] ?? '').slice(0, 40).replace(/\P{L}/gu, '').toLowerCase();
}

function isTotal(row: Row): boolean {
  return filledCount(row) > 1 && filledTexts(row).some(totalLabel);
}
