/** Tells a file that escapes with backslashes, or does not quote at all, from a standard one. */

import { CisternError, codeOf } from '../../common/errors.ts';
import { fitsColumns, isTyped } from '../layout/kinds.ts';
import { filledCount } from '../layout/row.ts';
import type { ImportOptions } from '../options.ts';
import type { CsvDialect } from './dialect.ts';
import type { Hazards } from './hazards.ts';
import type { CsvLayout } from './layout.ts';
import { type CsvRow, splitRows, streamRows } from './rows.ts';

export interface OtherQuoting {
  options: Pick<ImportOptions, 'quote' | 'escape'>;
  warning: string;
}

interface Faults {
  count: number;
  /** The first row whose quotes may be text, and hide the rows between them. */
  swallowing?: CsvRow | undefined;
}

export async function findOtherQuoting(
  path: string,
  layout: CsvLayout,
  hazards: Hazards,
): Promise<OtherQuoting | undefined> {
  if (!hazards.backslashes && !hazards.swallows) return undefined;
  const { dialect } = layout;
  const { count, swallowing } = await findFaults(path, layout, dialect);
  const faultsWith = async (other: Partial<CsvDialect>): Promise<number> =>
    (await findFaults(path, layout, { ...dialect, ...other })).count;
  if (hazards.backslashes && count > 0 && (await faultsWith({ escape: '\\' })) < count) {
    return {
      options: { escape: '\\' },
      warning: 'A backslash before a quote or a delimiter was read as an escape (options.escape).',
    };
  }
  const asText = {
    options: { quote: '' },
    warning: 'Quotes were read as text, because they do not pair up within their rows (options.quote).',
  };
  if (dialect.delimiter === '\t')
    return swallowing || (count === Infinity && (await faultsWith({ quote: '' })) === 0) ? asText : undefined;
  if (!swallowing) return undefined;
  throw new CisternError(
    'bad_data',
    `The quoted value at line ${swallowing.line} runs over lines that look like rows of their own.`,
    `Set options.quote to "" if quotes are only text in this file, or to "\\"" if that is one value.`,
  );
}

async function findFaults(path: string, layout: CsvLayout, dialect: CsvDialect): Promise<Faults> {
  const faults: Faults = { count: 0 };
  // A stray quote in a tab-separated file breaks no row, but stays in the value.
  const isUnclosed = (row: CsvRow): boolean =>
    dialect.delimiter === '\t' && row.cells.some((cell) => cell?.startsWith('"') && cell.includes('\\"'));
  try {
    for await (const rows of streamRows(path, dialect, layout.start, layout.top.line)) {
      for (const row of rows) {
        if (row.broken || row.cells.length !== layout.width || isUnclosed(row)) faults.count++;
        faults.swallowing ??= swallowsRows(row, layout) ? row : undefined;
      }
    }
  } catch (error) {
    if (codeOf(error) !== 'limit_exceeded') throw error;
    faults.count = Infinity;
  }
  return faults;
}

/** With its quotes as text, it is whole rows with their values in the right columns. */
function swallowsRows({ written, cells }: CsvRow, { dialect, width, columns }: CsvLayout): boolean {
  if (written === undefined || width < 2) return false;
  const lines = splitRows(written, { ...dialect, quote: '', escape: '' }, true).rows;
  const isTabs = dialect.delimiter === '\t';
  const typed = columns.some(isTyped);
  if (lines.length === 1) return isTabs && cells.length < width && lines[0]?.cells.length === width;
  if (!isTabs && !typed) return false;
  const isRow = (line: CsvRow): boolean =>
    filledCount(line) > 1 && line.cells.length <= width && !line.cells.includes('"') && fitsColumns(line, columns);
  // Programs that write no quotes may also leave out a row's last empty cells.
  const whole = lines.filter((line) => line.cells.length === width).length;
  return lines.every(isRow) && whole >= lines.length / (isTabs && typed ? 2 : 1);
}
