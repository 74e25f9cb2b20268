import { isComment } from '../layout/above.ts';
import { FOOTER_ROWS, footerLabel, footerStart } from '../layout/below.ts';
import { isTyped } from '../layout/kinds.ts';
import { quoteRows, RowTally, textAt } from '../layout/row.ts';
import type { ImportOptions } from '../options.ts';
import type { CsvLayout } from './layout.ts';
import { type CsvRow, streamRows } from './rows.ts';

export interface LeftOut {
  warnings: string[];
  /** The labels of the footer's rows. */
  footer: string[];
}

/** Every row below the header, a batch at a time. */
export async function* rowsBelowHeader(
  path: string,
  { dialect, start, top, header }: CsvLayout,
): AsyncIterable<CsvRow[]> {
  for await (const rows of streamRows(path, dialect, start, top.line))
    yield header ? rows.filter((row) => row.line > top.line) : rows;
}

/** The table's own rows, without comments, repeated headers and the footer. `leftOut` is told of those. */
export async function* bodyRows(
  path: string,
  layout: CsvLayout,
  options: ImportOptions,
  leftOut: LeftOut = { warnings: [], footer: [] },
): AsyncIterable<CsvRow[]> {
  const { top, width, columns, footerLabels } = layout;
  const { warnings } = leftOut;
  const [comments, headers] = [new RowTally(), new RowTally()];
  const hasNames = layout.header !== undefined && columns.some(isTyped);
  const repeatsHeader = (row: CsvRow): boolean =>
    textAt(row, 0) === textAt(top, 0) && top.cells.every((_, column) => textAt(row, column) === textAt(top, column));
  const belongs = (row: CsvRow): boolean => {
    const tally =
      layout.commented && width > 1 && isComment(row, width) ? comments : hasNames && repeatsHeader(row) && headers;
    if (tally) tally.add(row);
    return !tally;
  };

  const fence = layout.fenced ? 1 : 0;
  const heldBack = (options.skip_footer ?? FOOTER_ROWS + 1) + fence;
  let held: CsvRow[] = [];
  for await (const rows of rowsBelowHeader(path, layout)) {
    const pending = held.concat(rows.filter(belongs));
    held = pending.splice(Math.max(0, pending.length - heldBack));
    yield pending;
  }
  if (fence) held.pop();
  const end =
    options.skip_footer === undefined ? (width > 1 ? footerStart(held, columns, footerLabels) : held.length) : 0;
  yield held.slice(0, end);

  const footer = held.slice(end);
  leftOut.footer = [...new Set(footer.slice(-FOOTER_ROWS).map(footerLabel))].filter(Boolean);
  warnings.push(
    ...comments.warnings((rows) => `Comments among the rows were skipped: ${rows}.`),
    ...headers.warnings((rows) => `Rows that repeat the header were skipped: ${rows}.`),
  );
  if (footer.length === 0) return;
  warnings.push(
    options.skip_footer
      ? `options.skip_footer left out ${footer.length} row(s): ${quoteRows(footer)}.`
      : `What is below the table was skipped: ${quoteRows(footer)} (options.skip_footer).`,
  );
}
