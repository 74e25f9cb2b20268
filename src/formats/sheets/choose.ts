import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames, shorten } from '../../common/text.ts';
import type { Workspace } from '../../relations/relation.ts';
import type { Conventions } from '../../schema/imports.ts';
import type { Book, Sheet } from './book.ts';
import { type Grid, spoolRows } from './grid.ts';
import { SheetRemarks } from './remarks.ts';

export interface ChosenSheet {
  sheet: Sheet;
  grid: Grid;
  remarks: SheetRemarks;
  conventions: Pick<Conventions, 'sheet' | 'sheetNumber'>;
  warnings: string[];
}

const MAX_NOTE_ROWS = 5;

/** The sheet that is asked for, or that the dataset's last file was read from, or the first with data. */
export async function chooseSheet(
  workspace: Workspace,
  book: Book,
  wanted: string | number | undefined,
  remembered: Conventions = {},
): Promise<ChosenSheet> {
  const { sheets } = book;
  const recalled = wanted === undefined ? recallSheet(sheets, remembered) : undefined;
  const filled = await firstFilled(workspace, book, wanted === undefined ? recalled : findSheet(sheets, wanted));
  const { sheet } = filled;
  const byName = recalled ? remembered.sheetNumber === undefined : sameName(sheet.name, String(wanted));
  const others = wanted === undefined ? sheets.filter((other) => other !== sheet) : [];
  const reason = recalled ? ", as in the dataset's last file" : '';
  const choice = `Sheet "${shorten(sheet.name, 128)}" was read${reason}. The others are ${listSheets(others)} (options.sheet).`;
  return {
    ...filled,
    conventions: { sheet: sheet.name, sheetNumber: byName ? undefined : sheets.indexOf(sheet) + 1 },
    warnings: others.length > 0 ? [choice] : [],
  };
}

function recallSheet(sheets: Sheet[], { sheet: name, sheetNumber }: Conventions): Sheet | undefined {
  if (name === undefined) return undefined;
  const visible = sheets.filter(({ hidden }) => !hidden);
  const named = sheets.find((sheet) => sameName(sheet.name, name));
  if (named || visible.length <= 1 || sheetNumber === 1) return named;
  const placed = sheetNumber && sheets[sheetNumber - 1];
  if (placed) return placed;
  throw new CisternError(
    'bad_data',
    `The dataset's last file was read from the sheet "${shorten(name, 128)}", which this workbook lacks.`,
    `Name one in options.sheet. Its sheets are ${listSheets(sheets)}.`,
  );
}

async function firstFilled(
  workspace: Workspace,
  { sheets, limit }: Book,
  named: Sheet | undefined,
): Promise<Pick<ChosenSheet, 'sheet' | 'grid' | 'remarks'>> {
  // A few lines in one column are a cover note, which is read only for want of another sheet.
  let note: Pick<ChosenSheet, 'sheet' | 'grid' | 'remarks'> | undefined;
  let lost: string | undefined;
  for (const sheet of named ? [named] : sheets.filter(({ hidden }) => !hidden)) {
    const remarks = new SheetRemarks();
    const grid = await spoolRows(workspace, sheet.rows(remarks), limit);
    lost ??= remarks.whyEmpty();
    if (!grid) continue;
    if (grid.rows > MAX_NOTE_ROWS || grid.right > grid.left) return { sheet, grid, remarks };
    note ??= { sheet, grid, remarks };
  }
  if (note) return note;
  const subject = named ? `Sheet "${shorten(named.name, 128)}"` : 'Every visible sheet of the workbook';
  throw new CisternError(
    'bad_data',
    `${subject} is empty${lost ? `, but for ${lost}` : ''}.`,
    `${lost ? 'Calculate it in a spreadsheet program and save it, or name' : 'Name'} a sheet with data in options.sheet. The sheets are ${listSheets(sheets)}.`,
  );
}

function sameName(one: string, other: string): boolean {
  const key = (name: string): string => name.trim().normalize().toLowerCase();
  return key(one) === key(other);
}

function findSheet(sheets: Sheet[], wanted: string | number): Sheet {
  const text = String(wanted);
  const byName = sheets.find(({ name }) => name === text) ?? sheets.find(({ name }) => sameName(name, text));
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
