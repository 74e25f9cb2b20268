import { CisternError } from '../common/errors.ts';
import { didYouMean, shorten } from '../common/text.ts';
import { type Column, type ColumnType, MAX_DECIMAL_PRECISION, type PrimitiveKind } from './types.ts';

const SPELLINGS: Record<Exclude<PrimitiveKind, 'unknown'>, string[]> = {
  boolean: ['boolean', 'bool'],
  integer: ['integer', 'int', 'int4', 'int32', 'smallint', 'int2', 'int16', 'tinyint'],
  bigint: ['bigint', 'long', 'int8', 'int64'],
  real: ['real', 'float4', 'float32'],
  // Most people mean 64 bits by `float`, and the wider reading loses nothing.
  double: ['double', 'double precision', 'float', 'float8', 'float64'],
  varchar: ['varchar', 'text', 'string', 'str', 'char', 'character varying'],
  varbinary: ['varbinary', 'binary', 'blob', 'bytea', 'bytes'],
  uuid: ['uuid'],
  date: ['date'],
  time: ['time', 'time without time zone'],
  timestamp: ['timestamp', 'datetime', 'timestamp without time zone'],
  timestamptz: ['timestamp with time zone', 'timestamptz'],
};

const KINDS = new Map(
  Object.entries(SPELLINGS).flatMap(([kind, spellings]) => spellings.map((name) => [name, kind as PrimitiveKind])),
);

const MAX_LENGTH = 20_000;
const MAX_DEPTH = 32;
const HINT =
  'Types are boolean, integer, bigint, real, double, decimal(p,s), varchar, varbinary, uuid, date, time, timestamp, ' +
  'timestamp with time zone, array(T), map(K,V) and row(name T, …).';

/** Reads a type as a caller writes it: Cistern's own spelling or a common alias, in any letter case. */
export function parseType(text: string): ColumnType {
  if (text.length > MAX_LENGTH) throw notAType(text);
  return parse(text, 0);
}

function parse(written: string, depth: number): ColumnType {
  const text = written.trim();
  if (depth > MAX_DEPTH) throw notAType(text, `Types nest at most ${MAX_DEPTH} deep. `);
  if (text.endsWith('[]')) return { kind: 'array', element: parse(text.slice(0, -2), depth + 1) };

  const [, word = '', inner] = /^(\w+)\s*[(<](.*)[)>]$/s.exec(text) ?? [];
  const parts = inner === undefined ? [] : splitArguments(inner);
  const [first = '', second = ''] = parts;
  const name = word.toLowerCase();
  if ((name === 'array' || name === 'list') && parts.length === 1) {
    return { kind: 'array', element: parse(first, depth + 1) };
  }
  if (name === 'map' && parts.length === 2) {
    return { kind: 'map', key: parse(first, depth + 1), value: parse(second, depth + 1) };
  }
  if (name === 'row' || name === 'struct') return parseRow(text, parts, depth);
  if (/^(decimal|numeric)\b/i.test(text)) return parseDecimal(text, parts);

  // A length or a precision, as in varchar(20) and timestamp(3), does not change how a value is stored.
  const plain = text.toLowerCase().replace(/\(\s*\d+\s*\)/, ' ');
  const kind = KINDS.get(plain.trim().replace(/\s+/g, ' '));
  if (!kind) throw notAType(text, text && didYouMean(text, [...KINDS.keys(), 'decimal(p,s)']));
  return { kind };
}

function parseDecimal(text: string, parts: string[]): ColumnType {
  const [precision = 0, scale = 0] = parts.map(Number);
  const wellFormed = parts.length <= 2 && parts.every((part) => /^\d+$/.test(part));
  if (!wellFormed || precision < 1 || precision > MAX_DECIMAL_PRECISION || scale > precision) {
    throw notAType(text, `Give a precision up to ${MAX_DECIMAL_PRECISION} and a scale, as in decimal(18,2). `);
  }
  return { kind: 'decimal', precision, scale };
}

function parseRow(text: string, parts: string[], depth: number): ColumnType {
  const fields = parts.map((part): Column => {
    const [, quoted, bare, type] = /^(?:"((?:[^"]|"")+)"|([^\s":]+))[\s:]+(.+)$/s.exec(part) ?? [];
    const name = quoted?.replaceAll('""', '"') ?? bare;
    if (name === undefined || type === undefined) throw notAType(text, 'Each field needs a name and a type. ');
    return { name, type: parse(type, depth + 1) };
  });
  if (new Set(fields.map((field) => field.name.toLowerCase())).size < fields.length) {
    throw notAType(text, 'Field names must differ in more than letter case. ');
  }
  return { kind: 'row', fields };
}

/** Splits at the commas that are outside brackets and quoted names. */
function splitArguments(text: string): string[] {
  const parts: string[] = [];
  let start = 0;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"]*"|[(<>),]/g)) {
    if (token === '(' || token === '<') depth++;
    else if (token === ')' || token === '>') depth--;
    else if (token === ',' && depth === 0) {
      parts.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return [...parts, text.slice(start)].map((part) => part.trim());
}

function notAType(text: string, advice = ''): CisternError {
  return new CisternError('invalid_argument', `"${shorten(text, 200)}" is not a type.`, `${advice}${HINT}`);
}
