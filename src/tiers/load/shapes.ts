/** A caller's row as the columns of its table. */
import { EXACT_NUMBER, isExactNumber, withPlainNumbers } from '../../common/json.ts';
import { shorten } from '../../common/text.ts';
import { parseTime, TIME_FORMS } from '../time.ts';
import { attributesJson } from './attributes.ts';

/** A `key` is a `name` that must be there, as a `body` is a `text`. */
type Field = 'key' | 'name' | 'body' | 'text' | 'time';

export const SHAPES = {
  events: { id: 'name', ts: 'time', message: 'text' },
  records: { id: 'key', kind: 'name', title: 'text', body: 'body', ts: 'time' },
  entities: { id: 'key', kind: 'name' },
  edges: { src: 'key', dst: 'key', relation: 'name' },
} as const satisfies Record<string, Record<string, Field>>;

export type Target = keyof typeof SHAPES;

/** A field that was left out is ''. */
export type Shaped<Into extends Target = Target> = Record<keyof (typeof SHAPES)[Into] | 'attributes', string>;

/** Its message ends a sentence that starts with the row's number. */
export class BadRow extends Error {}

const MOST_NAME_CHARACTERS = 512;
const MOST_ROW_CHARACTERS = 1_000_000;

export function shapeRow<Into extends Target>(into: Into, row: unknown): Shaped<Into> {
  if (typeof row !== 'object' || row === null || Array.isArray(row) || isExactNumber(row)) {
    throw new BadRow('is not an object');
  }
  const fields: Record<string, Field> = SHAPES[into];
  const others = Object.entries(row).filter(([name]) => !Object.hasOwn(fields, name));
  const shaped: Record<string, string> = { attributes: attributesJson(Object.fromEntries(others)) };
  for (const [name, field] of Object.entries(fields)) {
    shaped[name] = readField(name, field, (row as Record<string, unknown>)[name] ?? '');
  }
  if (Object.values(shaped).reduce((sum, text) => sum + text.length, 0) > MOST_ROW_CHARACTERS) {
    throw new BadRow(`is longer than ${MOST_ROW_CHARACTERS} characters`);
  }
  return shaped as Shaped<Into>;
}

export function describeShape(into: Target): string {
  const names = Object.entries(SHAPES[into]).map(([name, field]) => (isNeeded(field) ? name : `${name}?`));
  return `A row of ${into} is {${names.join(', ')}}, and its other keys become attributes.`;
}

function isNeeded(field: Field): boolean {
  return field === 'key' || field === 'body';
}

function readField(name: string, field: Field, value: unknown): string {
  const bad = (expected: string): never => {
    throw new BadRow(`has ${name} ${shorten(withPlainNumbers(JSON.stringify(value)), 60)}, which is not ${expected}`);
  };
  if (value === '' && isNeeded(field)) throw new BadRow(`has no ${name}`);
  if (value === '') return '';
  if (field === 'time') return parseTime(isExactNumber(value) ? Number(value[EXACT_NUMBER]) : value) ?? bad(TIME_FORMS);
  if (typeof value === 'object' && !isExactNumber(value)) bad('text');
  const text = isExactNumber(value) ? value[EXACT_NUMBER] : String(value);
  const isName = field === 'key' || field === 'name';
  return isName && text.length > MOST_NAME_CHARACTERS ? bad(`within ${MOST_NAME_CHARACTERS} characters`) : text;
}
