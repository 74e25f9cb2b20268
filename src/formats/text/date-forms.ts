import { quoteText } from '../../common/sql.ts';
import { isCalendarDate } from './iso.ts';
import { matchesSql } from './reading.ts';
import { wholeText } from './target.ts';

export type DateOrder = 'dmy' | 'mdy' | 'ymd';

/** A spelling of dates other than ISO's, as a `strptime` format. */
export interface DateForm {
  format: string;
  /** Only for forms whose text does not show the order. */
  order?: DateOrder;
}

/** Two-digit years mean the hundred years from this one, as they do to `strptime`. */
export const USUAL_FIRST_YEAR = 1969;

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const PARTS: Record<string, string> = {
  d: String.raw`\d\d?`,
  m: String.raw`\d\d?`,
  Y: String.raw`[1-9]\d{3}`,
  y: String.raw`\d\d`,
  b: MONTHS.map((month) => month.slice(0, 3)).join('|'),
  B: MONTHS.join('|'),
  H: String.raw`[01]?\d|2[0-3]`,
  I: '0?[1-9]|1[0-2]',
  M: String.raw`[0-5]\d`,
  S: String.raw`[0-5]\d`,
  f: String.raw`\d{1,6}`,
  p: '[ap]m',
};

const DATES: DateForm[] = [
  ...['/', '.', '-'].flatMap((mark): DateForm[] => [
    { format: `%Y${mark}%m${mark}%d` },
    { format: `%d${mark}%m${mark}%Y`, order: 'dmy' },
    { format: `%m${mark}%d${mark}%Y`, order: 'mdy' },
    { format: `%d${mark}%m${mark}%y`, order: 'dmy' },
    { format: `%m${mark}%d${mark}%y`, order: 'mdy' },
    { format: `%y${mark}%m${mark}%d`, order: 'ymd' },
  ]),
  ...['%d %b %Y', '%d-%b-%Y', '%d-%b-%y', '%d/%b/%Y', '%b %d, %Y', '%b %d %Y'].flatMap((format) => [
    { format },
    { format: format.replace('%b', '%B') },
  ]),
];
const CLOCKS = ['%H:%M', '%H:%M:%S', '%H:%M:%S.%f', '%I:%M %p', '%I:%M:%S %p', '%I:%M%p'];
const FORMS = DATES.flatMap((date) =>
  ['', ...CLOCKS.flatMap((clock) => [` ${clock}`, `, ${clock}`])].map((clock) => {
    const format = date.format + clock;
    const parts = [...format.matchAll(/%(.)/g)].map(([, part]) => part);
    return { ...date, format, parts, expression: wholeText(patternOf(format)) };
  }),
);
const MIGHT_BE_DATE = /^(\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]|[a-z]{3,9} \d\d?,? )\d.{0,22}$/i;

function patternOf(format: string): string {
  return format.replaceAll('.', '[.]').replace(/%(.)/g, (_, part: string) => `(${PARTS[part]})`);
}

/** Each valid reading of a date, with its ISO spelling. */
export function dateReadings(text: string, firstYear = USUAL_FIRST_YEAR): { form: DateForm; iso: string }[] {
  if (!MIGHT_BE_DATE.test(text)) return [];
  return FORMS.flatMap((form) => {
    const match = form.expression.exec(text);
    const iso =
      match && isoText(new Map(form.parts.map((part, index) => [part, match[index + 1] as string])), firstYear);
    return iso ? { form, iso } : [];
  });
}

function isoText(parts: Map<string | undefined, string>, firstYear: number): string | undefined {
  const number = (part: string): number => Number(parts.get(part) ?? 0);
  const name = (parts.get('b') ?? parts.get('B'))?.toLowerCase();
  const month = name ? MONTHS.findIndex((full) => full.startsWith(name)) + 1 : number('m');
  const year = parts.has('Y') ? number('Y') : firstYear + ((number('y') + 100 - (firstYear % 100)) % 100);
  if (!isCalendarDate(year, month, number('d'))) return undefined;
  const two = (value: number): string => String(value).padStart(2, '0');
  const date = `${year}-${two(month)}-${two(number('d'))}`;
  if (!parts.has('M')) return date;
  const hour = parts.has('H') ? number('H') : (number('I') % 12) + (/p/i.test(parts.get('p') ?? '') ? 12 : 0);
  return `${date} ${two(hour)}:${two(number('M'))}:${two(number('S'))}${parts.has('f') ? `.${parts.get('f')}` : ''}`;
}

/** WHEN clauses that give a timestamp. `strptime` alone is too lenient: it takes 25 for the year 0025. */
export function dateFormsSql(text: string, forms: Iterable<DateForm>, firstYear: number): string {
  const clause = ({ format }: DateForm): string => {
    const parsed = `try_strptime(${text}, ${quoteText(format)})`;
    const moves = format.includes('%y') && firstYear !== USUAL_FIRST_YEAR;
    return `WHEN ${matchesSql(text, `(?i)${patternOf(format)}`)} THEN ${moves ? fromYearSql(parsed, firstYear) : parsed}`;
  };
  return [...new Set(forms)].map(clause).join(' ');
}

function fromYearSql(moment: string, firstYear: number): string {
  const moved = `${moment} + to_years((100 * ceil((${firstYear} - year(${moment})) / 100))::INTEGER)`;
  // 29 February 2000 has no twin in 1900.
  return `CASE WHEN day(${moved}) = day(${moment}) THEN ${moved} END`;
}
