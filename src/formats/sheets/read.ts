import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames, shorten } from '../../common/text.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { readUtf8Csv } from '../csv/read.ts';
import type { ReadHints } from '../text/hints.ts';
import type { Book, Sheet } from './book.ts';
import { type Grid, gridAsCsv, rowAtLine, spoolRows } from './grid.ts';
import { SheetRemarks } from './remarks.ts';

const MAX_NOTE_ROWS = 5;

interface FilledSheet {
  sheet: Sheet;
  grid: Grid;
  warnings: string[];
}

/** Reads one sheet by way of CSV, so that titles, headers and typed-in values are treated alike in both. */
export async function readBook(workspace: Workspace, workbook: Book, hints: ReadHints): Promise<Relation> {
  const options = { ...hints.options, delimiter: ',' };
  const named = options.sheet === undefined ? undefined : findSheet(workbook.sheets, options.sheet);
  const { sheet, grid, warnings } = await firstFilled(workspace, workbook, named);
  const csv = await gridAsCsv(workspace, grid, options, workbook.limit);
  const placeOf = async (line: number): Promise<string> => `Row ${await rowAtLine(grid, options, line)}`;
  const relation = await readUtf8Csv(workspace, csv, { ...hints, options }, placeOf);
  const others = named ? [] : workbook.sheets.filter((other) => other !== sheet);
  const choice = `Sheet "${shorten(sheet.name, 128)}" was read. The others are ${listSheets(others)} (options.sheet).`;
  return { ...relation, warnings: [...(others.length > 0 ? [choice] : []), ...warnings, ...relation.warnings] };
}

async function firstFilled(workspace: Workspace, workbook: Book, named: Sheet | undefined): Promise<FilledSheet> {
  const { sheets, limit } = workbook;
  // A few lines in one column are a cover note, which is read only for want of another sheet.
  let note: FilledSheet | undefined;
  for (const sheet of named ? [named] : sheets.filter(({ hidden }) => !hidden)) {
    const remarks = new SheetRemarks();
    const grid = await spoolRows(workspace, sheet.rows(remarks), limit);
    if (!grid) continue;
    const filled = { sheet, grid, warnings: remarks.warnings() };
    if (grid.rows > MAX_NOTE_ROWS || grid.right > grid.left) return filled;
    note ??= filled;
  }
  if (note) return note;
  throw new CisternError(
    'bad_data',
    named ? `Sheet "${shorten(named.name, 128)}" is empty.` : 'Every visible sheet of the workbook is empty.',
    `Name a sheet with data in options.sheet. The sheets are ${listSheets(sheets)}.`,
  );
}

function findSheet(sheets: Sheet[], wanted: string | number): Sheet {
  const key = (name: string): string => name.trim().toLowerCase();
  const text = String(wanted);
  const byName = sheets.find(({ name }) => name === text) ?? sheets.find(({ name }) => key(name) === key(text));
  const byNumber = sheets[Number(wanted) - 1];
  const sheet = typeof wanted === 'number' ? (byNumber ?? byName) : (byName ?? byNumber);
  if (sheet) return sheet;
  const names = sheets.map(({ name }) => name);
  throw new CisternError(
    'invalid_argument',
    `The workbook has no sheet ${JSON.stringify(wanted)}.`,
    `${didYouMean(text, names)}Its sheets are ${listSheets(sheets)}.`,
  );
}

function listSheets(sheets: Sheet[]): string {
  return listNames(sheets.map(({ name, hidden }) => (hidden ? `${name} (hidden)` : name)));
}
