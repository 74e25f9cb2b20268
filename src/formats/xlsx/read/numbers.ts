import type { SheetCell } from '../../sheets/book.ts';

/** A workbook stores dates as numbers, and only a cell's format tells them apart. */
export type NumberStyle =
  { kind: 'number' | 'date' | 'timestamp' | 'time' | 'elapsed' } | { kind: 'code'; width: number };

/** The formats that a workbook names only by number, East Asian ones included. */
const BUILT_IN: [first: number, last: number, code: string][] = [
  [14, 17, 'y'],
  [18, 21, 'h'],
  [22, 22, 'y h'],
  [27, 31, 'y'],
  [32, 35, 'h'],
  [36, 36, 'y'],
  [45, 45, 's'],
  [46, 46, '[h]'],
  [47, 47, 's'],
  [50, 58, 'y'],
];

const DAY_MS = 86_400_000;
const EPOCHS = { 1900: Date.UTC(1899, 11, 30), 1904: Date.UTC(1904, 0, 1) };
const YEARS = { first: Date.parse('0001-01-01'), afterLast: Date.UTC(10_000, 0, 1) };
/** Excel shows 15 digits. A number that is then much shorter had only the error of binary arithmetic at its end. */
const DIGITS = { shown: 15, meant: 12 };

export function numberStyle(id: number, custom: string | undefined): NumberStyle {
  const code = custom ?? BUILT_IN.find(([first, last]) => id >= first && id <= last)?.[2] ?? '';
  if (/^0{2,40}$/.test(code)) return { kind: 'code', width: code.length };
  const bare = code.slice(0, 255).replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am\/pm/gi, '');
  if (/\[[hms]+\]/i.test(bare)) return { kind: 'elapsed' };
  if (/[#?]|(?<![s.,0])0/i.test(bare)) return { kind: 'number' };
  const clock = /[hs]/i.test(bare);
  if (/[yd]|mmm/i.test(bare)) return { kind: clock ? 'timestamp' : 'date' };
  return { kind: clock ? 'time' : /m/i.test(bare) ? 'date' : 'number' };
}

/** The cell for a stored number, which its style may make a date or a code. */
export function numberCell(
  column: number,
  text: string,
  style: NumberStyle,
  from1904: boolean,
  onNoise: () => void,
): SheetCell {
  const value = Number(text);
  if (!Number.isFinite(value)) return [column, text];
  if (style.kind === 'code') {
    if (/^\d+$/.test(text)) return [column, text.padStart(style.width, '0'), true];
  } else if (style.kind !== 'number') {
    const moment = momentText(value, style, from1904);
    if (moment) return [column, moment];
  }
  // Other programs than Excel write whole numbers that a double would round.
  if (/^-?\d+$/.test(text)) return [column, text, true];
  const shown = withoutNoise(value);
  if (shown !== value) onNoise();
  return [column, String(shown), true];
}

/** An ISO date as a count of days in the 1904 system, which has no false leap day. */
export function serialOf(date: string): number {
  return (Date.parse(date) - EPOCHS[1904]) / DAY_MS;
}

/** A count of days in ISO spelling, to the millisecond, which is as fine as a workbook keeps time. */
export function momentText(days: number, { kind }: NumberStyle, from1904: boolean): string | undefined {
  const ms = Math.round(days * DAY_MS);
  const iso = (time: number): string => new Date(time).toISOString().replace(/(\.000)?Z$/, '');
  // Excel counts a 29 February 1900, which never was.
  const leap = !from1904 && days >= 1 && days < 60 ? DAY_MS : 0;
  const time = EPOCHS[from1904 ? 1904 : 1900] + ms + leap;
  if (!(time >= YEARS.first && time < YEARS.afterLast)) return undefined;
  if (kind === 'elapsed') {
    const hours = String(Math.floor(Math.abs(ms) / 3_600_000)).padStart(2, '0');
    return `${ms < 0 ? '-' : ''}${hours}${iso(Math.abs(ms)).slice(13)}`;
  }
  if (kind === 'time' && days >= 0 && days <= 1) return iso(ms).slice(11);
  return kind === 'date' && ms % DAY_MS === 0 ? iso(time).slice(0, 10) : iso(time);
}

/** The number that Excel shows for one such as 0.30000000000000004. Any other comes back as it is. */
function withoutNoise(value: number): number {
  if (Number.isInteger(value)) return value;
  const shown = Number(value.toPrecision(DIGITS.shown));
  return shown !== value && Number(value.toPrecision(DIGITS.meant)) === shown ? shown : value;
}
