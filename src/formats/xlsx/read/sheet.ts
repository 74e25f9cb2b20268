import { checkColumnCount, MAX_ROW_BYTES, MAX_SHEET_ROWS } from '../../../relations/limits.ts';
import { cellTooLong, type SheetCell, type SheetRow, tooLarge } from '../../sheets/book.ts';
import type { Remark, SheetRemarks } from '../../sheets/remarks.ts';
import { damaged } from '../../zip/archive.ts';
import { parseXmlInSteps } from '../../zip/xml.ts';
import { hasComputedFormula } from './formulas.ts';
import { numberCell } from './numbers.ts';
import { StringReader, unescapeText } from './strings.ts';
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
  /** The text of the cell's <v>, if it has one. */
  private value: string | undefined;
  private inValue = false;
  /** The places of results that may be only a writer's stand-in for one. */
  private readonly doubtfulZeros = new Map<SheetCell, string>();
  private hasResults: boolean | undefined;

  constructor(workbook: Workbook, remarks: SheetRemarks) {
    this.workbook = workbook;
    this.remarks = remarks;
  }

  async *rows(part: string): AsyncIterable<SheetRow> {
    const steps = parseXmlInSteps(this.workbook.archive, part, {
      open: (name, attributes) => this.open(name, attributes),
      text: (text) => this.addText(text),
      close: (name) => this.close(name),
    });
    for await (const _ of steps) {
      if (this.doubtfulZeros.size > 0) await this.settleZeros(part);
      yield* this.finished.splice(0).filter(([, cells]) => cells.some(([, text]) => text !== ''));
    }
  }

  private async settleZeros(part: string): Promise<void> {
    this.hasResults ??= await hasComputedFormula(this.workbook.archive, part);
    for (const [cell, place] of this.hasResults ? [] : this.doubtfulZeros) {
      cell.splice(1, 2, '');
      this.remark('uncomputed', place);
    }
    this.doubtfulZeros.clear();
  }

  private get place(): string {
    return this.cell.r ?? `row ${this.row}`;
  }

  private remark(kind: Remark, place = this.place): void {
    this.remarks.add(kind, place);
  }

  private addText(text: string): void {
    this.reader.add(text);
    if (!this.inValue) return;
    this.value += text;
    if ((this.value?.length ?? 0) > MAX_ROW_BYTES) throw cellTooLong();
  }

  private open(name: string, attributes: Record<string, string>): void {
    this.reader.open(name);
    this.inValue = name === 'v';
    if (this.inValue) this.value = '';
    else if (name === 'c') {
      this.value = undefined;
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
    this.inValue = false;
    if (name === 'row') this.finished.push([this.row, this.cells]);
    if (name !== 'c') return;
    const cell = this.read(this.reader.take());
    if (!cell) return;
    if (this.hasFormula && this.value === '0' && this.workbook.awaitsComputing)
      this.doubtfulZeros.set(cell, this.place);
    this.cells.push(cell);
    checkColumnCount(this.cells.length);
    this.rowLength += cell[1].length;
    if (this.rowLength > MAX_ROW_BYTES) throw cellTooLong();
  }

  private read(inline: string): SheetCell | undefined {
    const { column, cell, value, workbook } = this;
    // Some writers give an inline string a <v> as well.
    if (inline !== '' && (cell.t === 'inlineStr' || !value)) return [column, inline];
    if (!value) {
      // Only a text can be computed and empty.
      if (this.hasFormula && (value === undefined || cell.t !== 'str')) this.remark('uncomputed');
      return undefined;
    }
    switch (cell.t) {
      case 's': {
        const text = workbook.strings[Number(value)];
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
      case 'inlineStr':
        return [column, unescapeText(value)];
      default: {
        const style = workbook.styles[Number(cell.s ?? 0)] ?? { kind: 'number' };
        return numberCell(column, value.trim(), style, workbook.from1904, () => this.remark('noise'));
      }
    }
  }
}

/** 27 for AB12. */
function columnIndex(reference: string): number {
  const [letters = ''] = /^[A-Z]{1,3}/.exec(reference.toUpperCase()) ?? [];
  return [...letters].reduce((index, letter) => index * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}
