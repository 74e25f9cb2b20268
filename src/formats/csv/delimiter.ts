import { filledCount } from '../layout/row.ts';
import { tableStart } from '../layout/table.ts';
import type { ImportOptions } from '../options.ts';
import { looksLikeNumber } from '../text/number-spelling.ts';
import type { CsvRow } from './rows.ts';

const DELIMITERS = ['\t', ';', '|', ','];

interface Trial {
  delimiter: string;
  width: number;
  /** The share of rows that are as wide as the first. */
  share: number;
}

/** The delimiter that gives the most even table. `remembered` is tried beside the usual ones. */
export function chooseDelimiter(
  rowsBy: (delimiter: string) => CsvRow[],
  options: ImportOptions,
  remembered?: string,
): string {
  let best: Trial | undefined;
  for (const delimiter of new Set([...DELIMITERS, remembered ?? ','])) {
    const trial =
      delimiter !== options.quote &&
      delimiter !== options.escape &&
      tryDelimiter(delimiter, rowsBy(delimiter), options);
    if (!trial) continue;
    // Decimal commas split 1,5;2,5 into one part more than the semicolon does.
    const wider = best && trial.width > best.width + (delimiter === ',' ? 1 : 0);
    if (!best || trial.share > best.share || (trial.share === best.share && wider)) best = trial;
  }
  if (best) return best.delimiter;
  // One column. Its commas are errors unless they are all inside numbers.
  const split = rowsBy(',').filter(({ cells }) => cells.length > 1 && !cells[0]?.startsWith('# '));
  return split.every(({ cells }) => looksLikeNumber(cells.join(','))) && split.length > 0 ? '\t' : ',';
}

function tryDelimiter(delimiter: string, rows: CsvRow[], options: ImportOptions): Trial | undefined {
  if (!rows.some(({ cells }) => cells.length > 1)) return undefined;
  const start = tableStart(rows, options);
  const table = rows.slice(start);
  const width = table[0]?.cells.length ?? 0;
  if (width < 2) return undefined;
  const evenness = (row: CsvRow): number => {
    if (row.broken || splitsQuotes(row) || row.cells.length > width) return 0;
    return row.cells.length === width ? 1 : Number(row.cells.length > 1) * 0.9;
  };
  // What is above the table counts a little against it, unless it is a comment.
  const titles = rows.slice(0, start).filter((row) => !row.cells[0]?.startsWith('#') && filledCount(row) > 0).length;
  return { delimiter, width, share: table.reduce((sum, row) => sum + evenness(row), 0) / (table.length + titles / 20) };
}

/** The delimiter cut through a value that another delimiter would have found quoted. */
function splitsQuotes({ cells }: CsvRow): boolean {
  return cells.some((cell) => cell !== null && /^[^"]*[,;\t|]"[^"]*$/.test(cell));
}
