import { checkColumnCount, MAX_ROW_BYTES, MAX_SHEET_ROWS } from '../../relations/limits.ts';
import { cellTooLong, expandsPast, type SheetCell, type SheetRow, tooLarge } from '../sheets/book.ts';
import type { Remark, SheetRemarks } from '../sheets/remarks.ts';
import { columnLetters } from '../xlsx/write/parts.ts';
import { damaged, type ZipArchive } from '../zip/archive.ts';
import { parseXmlInSteps, type XmlAttributes } from '../zip/xml.ts';
import { type OdsCell, odsValue } from './cells.ts';
import type { OdsStyles } from './styles.ts';

/** Below document-content, body and spreadsheet. */
export const SHEET_DEPTH = 4;
const MAX_SHEET_COLUMNS = 2 ** 14;
/** The least that a cell takes on disk besides its text. */
const CELL_BYTES = 8;
const SPACING = new Map([
  ['s', ' '],
  ['tab', '\t'],
  ['line-break', '\n'],
]);

/** Rows that are all alike, which the file has once. */
interface RowRun {
  first: number;
  count: number;
  attributes: XmlAttributes;
  cells: SheetCell[];
  notes: [kind: Remark, column: number][];
  length: number;
}

/** Streams the rows of one sheet that have a value. What repeats is measured before it is written out. */
export class OdsSheetReader {
  private readonly archive: ZipArchive;
  private readonly styles: OdsStyles;
  private readonly remarks: SheetRemarks;
  private readonly columnStyles: (string | undefined)[] = [];
  private readonly finished: RowRun[] = [];
  private run: RowRun = { first: 1, count: 0, attributes: {}, cells: [], notes: [], length: 0 };
  private column = 0;
  private cell: (OdsCell & { depth: number }) | undefined;
  private inParagraph = false;
  private expanded = 0;

  constructor(archive: ZipArchive, styles: OdsStyles, remarks: SheetRemarks) {
    this.archive = archive;
    this.styles = styles;
    this.remarks = remarks;
  }

  /** All the sheets are in one part, so this one is found by its place, counted from 0. */
  async *rows(position: number): AsyncIterable<SheetRow> {
    let sheetsClosed = 0;
    const steps = parseXmlInSteps(this.archive, 'content.xml', {
      open: (name, attributes, depth) => sheetsClosed === position && this.open(name, attributes, depth),
      text: (text) => this.inParagraph && this.addText(text),
      close: (name, depth) => {
        if (name === 'table' && depth === SHEET_DEPTH) sheetsClosed++;
        else if (sheetsClosed === position) this.close(name, depth);
      },
    });
    for await (const _ of steps) {
      for (const { first, count, cells, notes, attributes } of this.finished.splice(0)) {
        for (let row = first; row < first + count; row++) {
          if ((attributes['table:visibility'] ?? 'visible') !== 'visible') this.remarks.add('hidden', `row ${row}`);
          for (const [kind, column] of notes) this.remarks.add(kind, columnLetters(column) + row);
          if (cells.length > 0) yield [row, cells];
        }
      }
      if (sheetsClosed > position) return;
    }
  }

  private open(name: string, attributes: XmlAttributes, depth: number): void {
    if (this.cell) this.openInCell(this.cell, name, attributes, depth);
    else if (name === 'table-cell') this.cell = { attributes, text: undefined, depth };
    else if (name === 'covered-table-cell') this.column += countOf(attributes['table:number-columns-repeated']);
    else if (name === 'table-row') {
      const count = countOf(attributes['table:number-rows-repeated']);
      this.run = { first: this.run.first + this.run.count, count, attributes, cells: [], notes: [], length: 0 };
      this.column = 0;
    } else if (name === 'table-column') {
      const { length } = this.columnStyles;
      const count = countOf(attributes['table:number-columns-repeated']);
      this.columnStyles.length = Math.min(length + count, MAX_SHEET_COLUMNS);
      this.columnStyles.fill(attributes['table:default-cell-style-name'], length);
    }
  }

  private openInCell(cell: OdsCell & { depth: number }, name: string, attributes: XmlAttributes, depth: number): void {
    const spacing = SPACING.get(name);
    // Deeper paragraphs are those of a comment or a drawing.
    if (name === 'p' && depth === cell.depth + 1) {
      this.inParagraph = true;
      this.addText(cell.text === undefined ? '' : '\n');
    } else if (spacing && this.inParagraph) {
      this.addText(spacing.repeat(Math.min(countOf(attributes['text:c']), MAX_ROW_BYTES + 1)));
    }
  }

  private addText(text: string): void {
    const cell = this.cell as OdsCell;
    cell.text = (cell.text ?? '') + text;
    if (cell.text.length > MAX_ROW_BYTES) throw cellTooLong();
  }

  private close(name: string, depth: number): void {
    const { cell } = this;
    if (!cell) {
      if (name === 'table-row') this.finishRow();
    } else if (depth === cell.depth + 1) this.inParagraph = false;
    else if (depth === cell.depth) {
      this.cell = undefined;
      const end = this.column + countOf(cell.attributes['table:number-columns-repeated']);
      this.noteMerge(cell.attributes);
      let column = this.column;
      while (column < end && this.addCell(cell, column)) column++;
      this.column = end;
    }
  }

  /** False for an empty cell, which may repeat to the edge of the sheet. */
  private addCell(cell: OdsCell, column: number): boolean {
    const { cells, notes, attributes } = this.run;
    const notesBefore = notes.length;
    const style =
      cell.attributes['table:style-name'] ?? attributes['table:default-cell-style-name'] ?? this.columnStyles[column];
    const value = odsValue(cell, column, this.styles.numberStyle(style), (kind) => notes.push([kind, column]));
    if (!value && notes.length === notesBefore) return false;
    if (value) cells.push(value);
    checkColumnCount(Math.max(cells.length, notes.length));
    this.run.length += value?.[1].length ?? 0;
    if (this.run.length > MAX_ROW_BYTES) throw cellTooLong();
    return true;
  }

  private noteMerge(attributes: XmlAttributes): void {
    const width = countOf(attributes['table:number-columns-spanned']);
    const height = countOf(attributes['table:number-rows-spanned']);
    if (width === 1 && height === 1) return;
    const [row, first] = [this.run.first, this.column];
    const last = Math.min(first + width, MAX_SHEET_COLUMNS) - 1;
    const place = `${columnLetters(first)}${row}:${columnLetters(last)}${row + height - 1}`;
    this.remarks.addMerge({ row, first, last, place });
  }

  private finishRow(): void {
    const { first, count, cells, notes, length } = this.run;
    if (cells.length + notes.length === 0) return;
    if (first + count - 1 > MAX_SHEET_ROWS) throw tooLarge(`The sheet has more than ${MAX_SHEET_ROWS} rows.`);
    this.expanded += count * (length + (cells.length + notes.length) * CELL_BYTES);
    if (this.expanded > this.archive.limit) throw expandsPast(this.archive.limit);
    this.finished.push(this.run);
  }
}

function countOf(text: string | undefined): number {
  if (text === undefined) return 1;
  if (!/^[1-9]\d{0,14}$/.test(text)) throw damaged(`"${text}" is not a count`);
  return Number(text);
}
