/** How two values compare: by what they are, whether or not the filter puts them in quotes. */
import { literal } from '../../clickhouse/sql.ts';
import { parseIsoTime, parseTime } from '../time.ts';
import { asText, constant, numberIn, type Readings, type Value } from './values.ts';

type Reading = (value: Value) => string;

/** Each with the one that holds when the sides are swapped. */
export const ORDERINGS: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

const VERSION = /^(v\d+(\.\d+)+|\d+(\.\d+){2,})(?![\d.])/;
/** Spelled as JSON spells it, so that equal text is the whole test. */
const PLAIN_NUMBER = /^(0|-?[1-9]\d{0,14})$/;
/** A code such as 007 is no number to be equal to. */
const PADDED = /^0\d/;

export function order(read: Readings, left: Value, operator: string, right: Value): string {
  if (left.constant !== undefined && right.constant === undefined) {
    return order(read, right, ORDERINGS[operator] ?? operator, left);
  }
  const by = (reading: Reading): string => `${reading(left)} ${operator} ${reading(right)}`;
  const either = (type: Value['type']): boolean => left.type === type || right.type === type;
  if (either('time')) return by((value) => read.time(value));
  if (either('truth')) return by((value) => read.truth(value));
  const byVersion = (): string => by((value) => read.version(value));
  if (right.constant === undefined) {
    const numbers = [by((value) => read.decimal(value)), by((value) => read.float(value))];
    if (either('number')) return firstKnown(numbers);
    const times = by((value) => read.isoOrEpochTime(value));
    const words = `if(isNull(${read.float(left)}) AND isNull(${read.float(right)}), ${by(asText)}, NULL)`;
    return firstKnown([...numbers, times, byVersion(), words]);
  }

  const number = either('number') ? asNumber(right) : numberIn(right.constant);
  if (number) {
    const reading = readingFor(read, number);
    const own = either('number') && left.constant !== undefined ? asNumber(left) : left;
    const tests = [`${reading(own)} ${operator} ${reading(number)}`];
    if (left.type === 'number') return firstKnown(tests);
    if (parseTime(number.constant)) tests.push(`${read.isoTime(left)} ${operator} ${read.time(number)}`);
    if (right.type === 'text') tests.push(`${read.versionUnlessNumber(left)} ${operator} ${read.version(right)}`);
    return firstKnown(tests);
  }
  if (parseIsoTime(right.constant)) return by((value) => read.time(value));
  return VERSION.test(right.constant) ? byVersion() : by(asText);
}

/** Whether a quoted constant has an order other than that of text. */
export function isMeasure(text: string): boolean {
  return numberIn(text) !== undefined || parseIsoTime(text) !== undefined || VERSION.test(text);
}

/** Whether `value` equals any of `items`. The constants that are read alike are one look-up in a set. */
export function among(read: Readings, value: Value, items: Value[]): string {
  const [only] = items;
  if (only && items.length === 1 && value.constant !== undefined && only.constant === undefined) {
    return among(read, only, [value]);
  }
  const sets = new Map<string, string[]>();
  const extras = new Set<string>();
  const add = (reading: string, member: string): unknown =>
    sets.get(reading)?.push(member) ?? sets.set(reading, [member]);
  /** A further way to be equal, which leaves a row that it does not fit to the others. */
  const addExtra = (reading: string, member: string): void => {
    add(reading, member);
    extras.add(reading);
  };
  const tests: string[] = [];

  for (const item of items) {
    const either = (type: Value['type']): boolean => value.type === type || item.type === type;
    if (item.constant === undefined) tests.push(equal(read, value, item));
    else if (either('time')) add(read.time(value), read.time(item));
    else if (either('truth')) add(read.truth(value), read.truth(item));
    else if (either('number')) {
      const number = asNumber(item);
      const reading = readingFor(read, number);
      const own = reading(value.constant === undefined ? value : asNumber(value));
      add(value.json && /^[01]$/.test(item.constant) ? `coalesce(${own}, ${read.truth(value)})` : own, reading(number));
    } else {
      add(asText(value), item.sql);
      if (parseIsoTime(item.constant)) addExtra(read.isoOrEpochTime(value), read.time(item));
      if (!value.json) continue;
      if (/^(true|false)$/i.test(item.constant)) addExtra(value.json, literal(item.constant.toLowerCase()));
      const number =
        PLAIN_NUMBER.test(item.constant) || PADDED.test(item.constant) ? undefined : numberIn(item.constant);
      // Text keeps its quotes in JSON, so this finds the number 1.1 and not the version "1.1".
      if (number)
        addExtra(readingFor(read, number)({ type: 'any', sql: value.json }), readingFor(read, number)(number));
    }
  }
  for (const [reading, members] of sets) {
    const test = members.length === 1 ? `${reading} = ${members[0]}` : `${reading} IN (${members.join(', ')})`;
    tests.push(extras.has(reading) ? `ifNull(${test}, 0)` : test);
  }
  return tests.join(' OR ');
}

/** For two values of a row. Two texts are equal only letter for letter, or as times. */
function equal(read: Readings, left: Value, right: Value): string {
  if ([left, right].some(({ type }) => type !== 'text' && type !== 'any')) return order(read, left, '=', right);
  const by = (reading: Reading): string => `${reading(left)} = ${reading(right)}`;
  const isNumber = ({ json = "''" }: Value): string => `isNotNull(${read.float({ type: 'any', sql: json })})`;
  const isTime = (value: Value): string => `isNotNull(${read.isoTime(value)})`;
  const numbers = firstKnown([by((value) => read.decimal(value)), by((value) => read.float(value))]);
  const times = by((value) => read.isoOrEpochTime(value));
  return `${by(asText)} OR ifNull((${isNumber(left)} OR ${isNumber(right)}) AND ${numbers}, 0)
    OR ifNull((${isTime(left)} OR ${isTime(right)}) AND ${times}, 0)`;
}

function asNumber({ constant: text = '' }: Value): Value {
  return numberIn(text) ?? constant('number', text);
}

/** A decimal would take a very small number for zero, and cannot hold a very large one. */
function readingFor(read: Readings, number: Value): Reading {
  const size = Math.abs(Number(number.constant));
  return size < 1e-20 || size > 9e37 ? (value) => read.float(value) : (value) => read.boundedDecimal(value);
}

function firstKnown(tests: string[]): string {
  return tests.length === 1 ? (tests[0] as string) : `coalesce(${tests.join(', ')})`;
}
