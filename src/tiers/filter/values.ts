/** The values of a filter as ClickHouse expressions, and how two of them compare. */
import { shorten } from '../../common/text.ts';
import { literal } from '../store/sql.ts';
import { parseTime, TIME_FORMS } from '../time.ts';
import type { Leaf } from './parse.ts';
import { refuse } from './refuse.ts';

export type Columns = Record<string, 'text' | 'number' | 'time'>;

export interface Value {
  /** An attribute is `any`: it takes the type of what it is compared with. */
  type: 'text' | 'number' | 'time' | 'interval' | 'any';
  /** Text, also for a number, so that no digit is lost. A time or an interval has its own type. */
  sql: string;
  /** As written, for a constant. */
  constant?: string;
}

export const NULL: Value = { type: 'any', sql: 'CAST(NULL AS Nullable(String))' };

const NUMBER = /^-?\d+(\.\d*)?(e[+-]?\d{1,3})?$/i;
const INTERVAL = /^(\d{1,9}) *(second|minute|hour|day|week)s?$/i;
const SECONDS: Record<string, number> = { second: 1, minute: 60, hour: 3600, day: 86_400, week: 604_800 };

export function constant(type: 'text' | 'number', text: string): Value {
  if (type === 'number' && !NUMBER.test(text)) refuse(`has "${shorten(text, 100)}" where a number is needed`);
  return { type, sql: literal(text), constant: text };
}

export function leafValue(leaf: Exclude<Leaf, { kind: 'group' }>, columns: Columns): Value {
  if (leaf.kind === 'name') return named(leaf.path, leaf.quoted, columns);
  if (leaf.kind === 'time') return { type: 'time', sql: asTime(constant('text', leaf.value)) };
  if (leaf.kind !== 'interval') return constant(leaf.kind, leaf.value);
  const [, count, unit = ''] =
    INTERVAL.exec(leaf.value) ??
    refuse('has an interval that cannot be read', "Write INTERVAL '5' MINUTE, with SECOND, MINUTE, HOUR, DAY or WEEK.");
  return { type: 'interval', sql: `toIntervalSecond(${Number(count) * (SECONDS[unit.toLowerCase()] ?? 0)})` };
}

function named(path: string[], quoted: boolean, columns: Columns): Value {
  const name = path.join('.');
  const column = Object.entries(columns).find(([known]) => known === (quoted ? name : name.toLowerCase()));
  if (column) return { type: column[1], sql: column[1] === 'number' ? `toString(${column[0]})` : column[0] };
  const extract = (keys: string[]): string =>
    `JSONExtract(attributes, ${keys.map(literal).join(', ')}, 'Nullable(String)')`;
  // Telemetry has keys such as "http.status" as often as it has nested objects.
  return { type: 'any', sql: path.length === 1 ? extract(path) : `coalesce(${extract([name])}, ${extract(path)})` };
}

export function asText({ type, sql }: Value): string {
  return type === 'time' || type === 'interval' ? refuse(`has a ${type} where text or a number is needed`) : sql;
}

export function asTime(value: Value): string {
  if (value.type === 'time') return value.sql;
  if (value.constant === undefined) return `parseDateTime64BestEffortOrNull(${asText(value)}, 6, 'UTC')`;
  const time =
    parseTime(value.type === 'number' ? Number(value.constant) : value.constant) ??
    refuse(`has "${shorten(value.constant, 100)}" where a time is needed`, `A time is ${TIME_FORMS}.`);
  return `toDateTime64(${literal(time.slice(0, -1).replace('T', ' '))}, 6, 'UTC')`;
}

/** ClickHouse alone would read "-" as zero. */
const digits = (value: Value): string =>
  value.type === 'number' ? value.sql : `extract(${asText(value)}, '^-?[0-9]+(?:[.][0-9]*)?(?:[eE][+-]?[0-9]+)?$')`;
const decimal = (value: Value): string => `toDecimal256OrNull(${digits(value)}, 38)`;
const float = (value: Value): string => `toFloat64OrNull(${digits(value)})`;

/** A decimal would take a very small number for zero, and a float tells them apart. */
const nearZero = (value: Value): boolean => value.type === 'number' && Math.abs(Number(value.constant)) < 1e-20;

export function compare(left: Value, operator: string, right: Value): string {
  const as = (convert: (value: Value) => string): string => `${convert(left)} ${operator} ${convert(right)}`;
  const either = (type: Value['type']): boolean => left.type === type || right.type === type;
  if (either('time')) return as(asTime);
  if (either('number')) {
    for (const side of [left, right]) if (side.constant !== undefined) constant('number', side.constant);
    return nearZero(left) || nearZero(right) ? as(float) : `coalesce(${as(decimal)}, ${as(float)})`;
  }
  return either('text') ? as(asText) : `coalesce(${as(decimal)}, ${as(float)}, ${as(asText)})`;
}

/** A list of plain constants is one look-up in a set; anything else is compared item by item. */
export function among(value: Value, items: Value[]): string {
  const isText = (item: Value): boolean =>
    item.constant !== undefined && item.type === 'text' && ['text', 'any'].includes(value.type);
  const isWhole = (item: Value): boolean =>
    item.type === 'number' && /^-?[1-9]\d{0,30}$/.test(item.constant ?? '') && value.type !== 'time';
  const [texts, wholes] = [items.filter(isText), items.filter(isWhole)];
  const tests = items.filter((item) => !isText(item) && !isWhole(item)).map((item) => compare(value, '=', item));
  if (texts.length > 0) tests.push(`${value.sql} IN (${texts.map(asText).join(', ')})`);
  if (wholes.length > 0) {
    // A number too large for a decimal is not in the list, which is not the same as unknown.
    tests.push(`coalesce(${decimal(value)} IN (${wholes.map(decimal).join(', ')}), ${float(value)} = nan)`);
  }
  return tests.join(' OR ');
}
