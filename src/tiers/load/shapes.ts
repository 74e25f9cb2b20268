/** A caller's row as the columns of its table. */
import { isObject } from '../../common/is-object.ts';
import { EXACT_NUMBER, isExactNumber, withPlainNumbers } from '../../common/json.ts';
import { shorten } from '../../common/text.ts';
import { lifted } from '../attributes.ts';
import { kinship } from '../kin.ts';
import { parseTime, TIME_FORMS } from '../time.ts';
import { attributesJson } from './attributes.ts';

/** A `key` is a `name` that must be there, as a `body` is a `text`. */
type RowField = 'key' | 'name' | 'body' | 'text' | 'time';

export const SHAPES = {
  events: { id: 'name', ts: 'time', message: 'text' },
  records: { id: 'key', kind: 'name', title: 'text', body: 'body', ts: 'time' },
  entities: { id: 'key', kind: 'name' },
  edges: { src: 'key', dst: 'key', relation: 'name' },
} as const satisfies Record<string, Record<string, RowField>>;

export type LoadDestination = keyof typeof SHAPES;

/** A field that was left out is ''. */
export type Shaped<Into extends LoadDestination = LoadDestination> = Record<
  keyof (typeof SHAPES)[Into] | 'attributes',
  string
>;

/** Its message ends a sentence that starts with the row's number. */
export class BadRow extends Error {}

const MOST_NAME_CHARACTERS = 512;
const MOST_ROW_CHARACTERS = 1_000_000;

export function shapeRow<Into extends LoadDestination>(into: Into, row: unknown): Shaped<Into> {
  if (!isObject(row) || isExactNumber(row)) throw new BadRow('is not an object');
  const others = new Map(Object.entries(row));
  const shaped: Record<string, string> = {};
  for (const [name, field] of Object.entries<RowField>(SHAPES[into])) shaped[name] = takeField(name, field, others);
  shaped.attributes = attributesJson(lifted(Object.fromEntries(others)));
  if (Object.values(shaped).reduce((sum, text) => sum + text.length, 0) > MOST_ROW_CHARACTERS) {
    throw new BadRow(`is longer than ${MOST_ROW_CHARACTERS} characters`);
  }
  return shaped as Shaped<Into>;
}

export function describeShape(into: LoadDestination): string {
  const names = Object.entries(SHAPES[into]).map(([name, field]) => (isNeeded(field) ? name : `${name}?`));
  return `A row of ${into} is {${names.join(', ')}}, and its other keys become attributes.`;
}

function isNeeded(field: RowField): boolean {
  return field === 'key' || field === 'body';
}

/**
 * Reads a field from the first of its keys that has a value, and takes that key out of `row`. Its other keys stay as
 * attributes, and so does one that is only likely to be the field.
 */
function takeField(name: string, field: RowField, row: Map<string, unknown>): string {
  const own = row.get(name) ?? '';
  row.delete(name);
  if (own !== '') return readField(name, field, own);
  const kin = [...row].filter(([key, value]) => (value ?? '') !== '' && kinship(key, name));
  const same = kin.filter(([key]) => kinship(key, name) === 'same');
  // A time that cannot be read is an error, or the row would be taken for one of the present.
  const taken =
    same.find(([, value]) => fits(field, value)) ?? (field === 'time' || isNeeded(field) ? same[0] : undefined);
  if (taken) {
    row.delete(taken[0]);
    return readField(taken[0], field, taken[1]);
  }
  // As text, a small number such as a duration is no time.
  const likely = kin.map(([, value]) => textOf(value)).find((text) => text !== undefined && fits(field, text));
  return readField(name, field, likely ?? '');
}

function textOf(value: unknown): string | undefined {
  if (isExactNumber(value)) return value[EXACT_NUMBER];
  return typeof value === 'object' ? undefined : String(value);
}

function timeOf(value: unknown): string | undefined {
  return isExactNumber(value)
    ? (parseTime(value[EXACT_NUMBER]) ?? parseTime(Number(value[EXACT_NUMBER])))
    : parseTime(value);
}

function fits(field: RowField, value: unknown): boolean {
  if (field === 'time') return timeOf(value) !== undefined;
  const text = textOf(value);
  return text !== undefined && (field === 'body' || field === 'text' || text.length <= MOST_NAME_CHARACTERS);
}

function readField(name: string, field: RowField, value: unknown): string {
  const bad = (expected: string): never => {
    throw new BadRow(`has ${name} ${shorten(withPlainNumbers(JSON.stringify(value)), 60)}, which is not ${expected}`);
  };
  if (value === '' && isNeeded(field)) throw new BadRow(`has no ${name}`);
  if (value === '') return '';
  if (field === 'time') return timeOf(value) ?? bad(TIME_FORMS);
  const text = textOf(value) ?? bad('text');
  return fits(field, text) ? text : bad(`within ${MOST_NAME_CHARACTERS} characters`);
}
