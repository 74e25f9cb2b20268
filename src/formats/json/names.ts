import { CisternError } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import { nameKey } from '../../schema/names.ts';
import { entriesOf, jsonText, kindOf, textOf } from '../records/values.ts';
import { looksLikeData } from '../text/column-reading.ts';
import type { ReadHints } from '../text/hints.ts';

/** Where an object that describes a column has its name, the best first. */
const NAME_KEYS = ['name', 'field', 'key', 'id', 'title', 'label', 'text'];
const YEARS = { first: 1800, last: 2200 };

/** The name that a member of a list of columns gives. */
export function columnName(member: unknown): string {
  if (member === null) return '';
  if (kindOf(member) !== 'object') return textOf(member);
  const fields = new Map(entriesOf(member).map(([key, value]) => [key.toLowerCase().replace(/^column_?/, ''), value]));
  const name = NAME_KEYS.map((key) => fields.get(key)).find(
    (value) => typeof value === 'string' || typeof value === 'number',
  );
  if (name !== undefined) return String(name);
  throw new CisternError(
    'bad_data',
    `The column ${shorten(jsonText(member), 100)} has no name.`,
    'Give each column a "name", or send one object for each row.',
  );
}

/** Whether the first of a list of lists names the columns. */
export function isHeaderRow(first: unknown[], { options, existing = [], remembered }: ReadHints): boolean {
  if (options?.header !== undefined) return options.header;
  const known = new Set(existing.map(({ name }) => nameKey(name)));
  const texts = first.filter((value) => value !== null).map(textOf);
  if (texts.filter((text) => known.has(nameKey(text))).length * 2 > first.length) return true;
  if (remembered?.header === false) return false;
  const values = first.filter((value) => value !== null && (typeof value !== 'string' || looksLikeData(value)));
  return texts.length > values.length && (values.length === 0 || areYears(values.map(textOf).map(Number)));
}

function areYears(numbers: number[]): boolean {
  const [start = 0, next = 0] = numbers;
  const step = next - start;
  const inRange = start >= YEARS.first && start <= YEARS.last;
  return inRange && Math.abs(step) === 1 && numbers.every((year, index) => year === start + index * step);
}
