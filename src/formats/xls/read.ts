import { readFile, stat } from 'node:fs/promises';
import { type CellObject, utils, type WorkSheet } from '@e965/xlsx';
import { checkColumnCount, MAX_ROW_BYTES } from '../../relations/limits.ts';
import type { ReadRelation, Workspace } from '../../relations/relation.ts';
import { cellTooLong, type Sheet, type SheetCell, type SheetRow, tooLarge } from '../sheets/book.ts';
import { readBook } from '../sheets/read.ts';
import type { Remark, SheetRemarks } from '../sheets/remarks.ts';
import type { ReadHints } from '../text/hints.ts';
import { type NumberStyle, numberCell } from '../xlsx/read/numbers.ts';
import { damaged } from '../zip/archive.ts';
import { parseXls, styleOfFormat } from './parse.ts';

/** The library holds every cell of every sheet in memory. */
const MAX_XLS_BYTES = 64 * 2 ** 20;

/** Reads a workbook of Excel 5 to 2003. */
export async function readXls(
  workspace: Workspace,
  { path, limit }: { path: string; limit: number },
  hints: ReadHints,
): Promise<ReadRelation> {
  if ((await stat(path)).size > MAX_XLS_BYTES) {
    throw tooLarge(`The .xls file is larger than the limit of ${MAX_XLS_BYTES / 2 ** 20} MiB.`);
  }
  const { SheetNames: names, Sheets: byName, Workbook: details } = parseXls(await readFile(path));
  const hidden = new Set(details?.Sheets?.filter((sheet) => sheet.Hidden).map(({ name }) => name));
  const sheets = names.map((name): Sheet => {
    const sheet = byName[name];
    if (!sheet) throw damaged(`sheet "${name}" is missing`);
    return { name, hidden: hidden.has(name), rows: (remarks) => rowsOf(sheet, !!details?.WBProps?.date1904, remarks) };
  });
  return readBook(workspace, { sheets, limit }, hints);
}

function* rowsOf(sheet: WorkSheet, from1904: boolean, remarks: SheetRemarks): Iterable<SheetRow> {
  // A chart has a copy of the cells that it draws.
  if (sheet['!type'] === 'chart') return;
  for (const range of sheet['!merges'] ?? []) {
    remarks.addMerge({ row: range.s.r + 1, first: range.s.c, last: range.e.c, place: utils.encode_range(range) });
  }
  const styles = new Map<string, NumberStyle>();

  function read({ t: type, v: value, z }: CellObject, column: number, row: number): SheetCell | [] {
    const remark = (kind: Remark): void => remarks.add(kind, utils.encode_cell({ r: row, c: column }));
    if (type === 'e') remark('error');
    if (type === 'e' || value === undefined || value === '') return [];
    if (type !== 'n') return [column, String(value)];
    const format = String(z ?? '');
    const style = styles.get(format) ?? styleOfFormat(format);
    styles.set(format, style);
    return numberCell(column, String(value), style, from1904, () => remark('noise'));
  }

  const grid: (CellObject[] | undefined)[] = sheet['!data'] ?? [];
  for (const [row, stored] of grid.entries()) {
    if (!stored) continue;
    if (sheet['!rows']?.[row]?.hidden) remarks.add('hidden', `row ${row + 1}`);
    const cells = Object.entries(stored)
      .map(([column, cell]) => read(cell, Number(column), row))
      .filter((cell) => cell.length !== 0);
    checkColumnCount(cells.length);
    if (cells.reduce((length, [, text]) => length + text.length, 0) > MAX_ROW_BYTES) throw cellTooLong();
    if (cells.length > 0) yield [row + 1, cells];
  }
}
