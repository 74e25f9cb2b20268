import { checkColumnCount, MAX_ROW_BYTES, MAX_SHEET_ROWS } from '../../../relations/limits.ts';
import { cellTooLong, type SheetCell, type SheetRow, tooLarge } from '../../sheets/book.ts';
import type { Remark, SheetRemarks } from '../../sheets/remarks.ts';
import { damaged } from './archive.ts';
import { momentText, withoutNoise } from './numbers.ts';
import { StringReader } from './strings.ts';
import { isSet, type Workbook } from './workbook.ts';

/** Streams the rows of one sheet that have a value, and notes what it had to interpret. */
export class SheetReader {
  private readonly workbook: Workbook;
  private readonly remarks: SheetRemarks;
  private readonly reader = new StringReader();
  private finished: SheetRow[] = [];
  private cells: SheetCell[] = [];
  private rowLength = 0;
  private row = 0;
  private column = -1;
  private cell: Record<string, string> = {};
  private hasFormula = false;

  constructor(workbook: Workbook, remarks: SheetRemarks) {
    this.workbook = workbook;
    this.remarks = remarks;
  }

  async *rows(part: string): AsyncIterable<SheetRow> {
    const steps = this.workbook.archive.parseInSteps(part, {
      open: (name, attributes) => this.open(name, attributes),
      text: (text) => this.reader.add(text),
      close: (name) => this.close(name),
    });
    for await (const _ of steps) yield* this.finished.splice(0);
  }

  private remark(kind: Remark, place = this.cell.r ?? `row ${this.row}`): void {
    this.remarks.add(kind, place);
  }

  private open(name: string, attributes: Record<string, string>): void {
    this.reader.open(name);
    if (name === 'c') {
      this.cell = attributes;
      this.hasFormula = false;
      const column = attributes.r ? columnIndex(attributes.r) : this.column + 1;
      if (column < 0) throw damaged(`row ${this.row} has a cell with no column`);
      this.column = column;
    } else if (name === 'row') {
      const row = Number(attributes.r ?? this.row + 1);
      if (!Number.isInteger(row) || row <= this.row) throw damaged(`the row after ${this.row} is out of order`);
      if (row > MAX_SHEET_ROWS) throw tooLarge(`The sheet has more than the ${MAX_SHEET_ROWS} rows that Excel allows.`);
      [this.row, this.column, this.cells, this.rowLength] = [row, -1, [], 0];
      if (isSet(attributes.hidden)) this.remark('hidden', `row ${row}`);
    } else if (name === 'f') this.hasFormula = true;
    else if (name === 'mergeCell') this.noteMerge(attributes.ref ?? '');
  }

  private noteMerge(place: string): void {
    const [start = '', end = start] = place.split(':');
    const row = Number(start.replace(/\D/g, ''));
    this.remarks.addMerge({ row, first: columnIndex(start), last: columnIndex(end), place });
  }

  private close(name: string): void {
    this.reader.close(name);
    if (name === 'row' && this.cells.some(([, text]) => text !== '')) this.finished.push([this.row, this.cells]);
    if (name !== 'c') return;
    const cell = this.read(this.reader.take());
    if (!cell) return;
    this.cells.push(cell);
    checkColumnCount(this.cells.length);
    this.rowLength += cell[1].length;
    if (this.rowLength > MAX_ROW_BYTES) throw cellTooLong();
  }

  private read(value: string): SheetCell | undefined {
    const { column, cell } = this;
    if (cell.t === 'inlineStr') return [column, value];
    if (value === '') {
      if (this.hasFormula && cell.t !== 'str') this.remark('uncomputed');
      return undefined;
    }
    switch (cell.t) {
      case 's': {
        const text = this.workbook.strings[Number(value)];
        if (text === undefined) throw damaged(`a text in row ${this.row} is missing`);
        return [column, text];
      }
      case 'b':
        return [column, String(isSet(value))];
      case 'e':
        this.remark('error');
        return undefined;
      case 'd':
        // A workbook has no time zones, whatever letter its writer puts at the end.
        return [column, value.replace(/^T|(T00:00:00(\.0+)?)?Z?$/g, '')];
      case 'str':
        return [column, value];
      default:
        return this.readNumber(value.trim());
    }
  }

  private readNumber(text: string): SheetCell {
    const { column, workbook } = this;
    const value = Number(text);
    if (!Number.isFinite(value)) return [column, text];
    const style = workbook.styles[Number(this.cell.s ?? 0)] ?? { kind: 'number' };
    if (style.kind === 'code') {
      if (/^\d+$/.test(text)) return [column, text.padStart(style.width, '0'), true];
    } else if (style.kind !== 'number') {
      const moment = momentText(value, style, workbook.from1904);
      if (moment) return [column, moment];
    }
    // Other programs than Excel write whole numbers that a double would round.
    if (/^-?\d+$/.test(text)) return [column, text, true];
    const shown = withoutNoise(value);
    if (shown !== value) this.remark('noise');
    return [column, String(shown), true];
  }
}

/** 27 for AB12. */
function columnIndex(reference: string): number {
  const [letters = ''] = /^[A-Z]{1,3}/.exec(reference.toUpperCase()) ?? [];
  return [...letters].reduce((index, letter) => index * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}
