import type { SheetCell } from '../sheets/book.ts';
import type { Remark } from '../sheets/remarks.ts';
import { momentText, type NumberStyle, numberCell, serialOf } from '../xlsx/read/numbers.ts';
import type { XmlAttributes } from '../zip/xml.ts';

/** A cell as the file has it. */
export interface OdsCell {
  attributes: XmlAttributes;
  /** What it shows, if it has a paragraph. */
  text: string | undefined;
}

const DURATION = /^(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:T(\d\d):(\d\d):([\d.]+))?/;

export function odsValue(
  { attributes, text }: OdsCell,
  column: number,
  style: NumberStyle,
  remark: (kind: Remark) => void,
): SheetCell | undefined {
  if (attributes['calcext:value-type'] === 'error') {
    remark('error');
    return undefined;
  }
  const type = attributes['office:value-type'];
  const number = attributes['office:value'];
  if (number && type !== 'string') {
    return numberCell(column, number, style.kind === 'code' ? style : { kind: 'number' }, false, () => remark('noise'));
  }
  const value =
    dateText(attributes['office:date-value'], style) ??
    durationText(attributes['office:time-value'], style) ??
    attributes['office:boolean-value'] ??
    (attributes['office:string-value'] || text);
  if (value === undefined && attributes['table:formula']) remark('uncomputed');
  return value ? [column, value] : undefined;
}

function daysOf(hours = '0', minutes = '0', seconds = '0'): number {
  return (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) / 86_400;
}

function dateText(value: string | undefined, { kind }: NumberStyle): string | undefined {
  const [, day, ...clock] = MOMENT.exec(value ?? '') ?? [];
  if (day === undefined) return value;
  return momentText(serialOf(day) + daysOf(...clock), { kind: kind === 'timestamp' ? kind : 'date' }, true) ?? value;
}

function durationText(value: string | undefined, { kind }: NumberStyle): string | undefined {
  const [, sign, days = '0', ...clock] = DURATION.exec(value ?? '') ?? [];
  if (sign === undefined) return value;
  const length = (sign ? -1 : 1) * (Number(days) + daysOf(...clock));
  return momentText(length, { kind: kind === 'time' ? kind : 'elapsed' }, false) ?? value;
}
