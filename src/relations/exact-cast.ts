import { quoteText } from '../common/sql.ts';
import { nameKey } from '../schema/names.ts';
import { type ColumnType, duckdbType, MAX_DECIMAL_PRECISION } from '../schema/types.ts';
import { cellSql } from '../schema/values-sql.ts';
import { fieldAt, ITEM, ITEM_KEY, ITEM_VALUE, rebuildRow, transformList, transformMap } from './nested-sql.ts';

const NUMBER = String.raw`[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?`;
const NOT_FINITE = '(?i)[+-]?(nan|inf|infinity)';
const DAY = String.raw`\d{4}-\d\d-\d\d`;
const CLOCK = String.raw`\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?`;
const ZONE = String.raw`(Z|[+-]\d\d(:?\d\d)?)`;

/** DuckDB's casts also read `0x10` as a number and drop a time or a zone that the type lacks, so the shape comes first. */
const TEXT_SHAPES: Partial<Record<ColumnType['kind'], string>> = {
  boolean: '(?i)true|false',
  uuid: '(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}',
  date: `${DAY}([T ]00:00(:00(\\.0+)?)?)?`,
  time: CLOCK,
  timestamp: `${DAY}([T ]${CLOCK})?`,
  timestamptz: `${DAY}([T ]${CLOCK}${ZONE}?)?`,
};

/** Past these, a float no longer holds every whole number. */
const SAFE_INTEGERS = { real: 2 ** 24, double: 2 ** 53 };

/** A double tells apart all numbers of so many digits. */
const DOUBLE_DIGITS = 15;

export function isFloat({ kind }: ColumnType): boolean {
  return kind === 'real' || kind === 'double';
}

export function isNumber(type: ColumnType): boolean {
  return isFloat(type) || declaredDigits(type) !== undefined;
}

export function isInstant({ kind }: ColumnType): boolean {
  return kind === 'date' || kind === 'timestamp' || kind === 'timestamptz';
}

export interface Digits {
  whole: number;
  scale: number;
}

/** The most digits that a value of an exact number type has before and after the point. */
export function declaredDigits(type: ColumnType): Digits | undefined {
  if (type.kind === 'integer') return { whole: 10, scale: 0 };
  if (type.kind === 'bigint') return { whole: 19, scale: 0 };
  return type.kind === 'decimal' ? { whole: type.precision - type.scale, scale: type.scale } : undefined;
}

/** SQL for the digits that a number's text needs before and after the point; null for other text. */
export function neededDigits(text: string): Record<keyof Digits, string> {
  const digits = significantDigits(text);
  const unlessZero = (count: string): string =>
    when(matches(text, NUMBER), `CASE WHEN ${digits} = '' THEN 0 ELSE greatest(${count}, 0) END`);
  return { whole: unlessZero(`length(${digits}) + ${powerOfTen(text)}`), scale: unlessZero(`-${powerOfTen(text)}`) };
}

/** True when the types alone show that every value converts exactly. */
export function alwaysFits(from: ColumnType, to: ColumnType): boolean {
  if (from.kind === 'unknown' || to.kind === 'varchar' || duckdbType(from) === duckdbType(to)) return true;
  if (to.kind === 'bigint') return from.kind === 'integer';
  if (to.kind === 'double') return from.kind === 'integer' || from.kind === 'real';
  const digits = declaredDigits(from);
  if (to.kind !== 'decimal' || !digits) return false;
  return digits.scale <= to.scale && digits.whole <= to.precision - to.scale;
}

/**
 * SQL that converts a value without changing it. A flat value that does not fit gives null, so callers look for
 * those first. A float counts as its shortest text: 0.1, not 0.1000000000000000055.
 */
export function exactCast(sql: string, from: ColumnType, to: ColumnType): string {
  if (duckdbType(from) === duckdbType(to)) return sql;
  const converted = from.kind === 'unknown' ? undefined : (castNested(sql, from, to) ?? castFlat(sql, from, to));
  return `CAST(${converted ?? 'NULL'} AS ${duckdbType(to)})`;
}

function castNested(sql: string, from: ColumnType, to: ColumnType): string | undefined {
  if (from.kind === 'array' && to.kind === 'array')
    return transformList(sql, exactCast(ITEM, from.element, to.element));
  if (from.kind === 'map' && to.kind === 'map') {
    return transformMap(sql, exactCast(ITEM_KEY, from.key, to.key), exactCast(ITEM_VALUE, from.value, to.value));
  }
  if (from.kind === 'row' && to.kind === 'row') {
    const sources = new Map(from.fields.map(({ name, type }, index) => [nameKey(name), { type, index }]));
    const fields = to.fields.map(({ name, type }) => {
      const source = sources.get(nameKey(name));
      const missing = `CAST(NULL AS ${duckdbType(type)})`;
      return { name, sql: source ? exactCast(fieldAt(sql, source.index), source.type, type) : missing };
    });
    return rebuildRow(sql, fields);
  }
  // A JSON object arrives as a row, with a null for each key that only other objects have.
  if (from.kind === 'row' && to.kind === 'map') {
    const entries = from.fields.map(({ name, type }, index) => {
      const key = exactCast(quoteText(name), { kind: 'varchar' }, to.key);
      return `{key: ${key}, value: ${exactCast(fieldAt(sql, index), type, to.value)}}`;
    });
    const present = `list_filter([${entries.join(', ')}], lambda ${ITEM}: ${ITEM_VALUE} IS NOT NULL)`;
    return when(`${sql} IS NOT NULL`, `map_from_entries(${present})`);
  }
  return undefined;
}

function castFlat(sql: string, from: ColumnType, to: ColumnType): string | undefined {
  if (to.kind === 'varchar') return cellSql(sql, from);
  if (alwaysFits(from, to)) return sql;
  if (isNumber(to) && (isNumber(from) || from.kind === 'varchar')) return toNumber(sql, from, to);
  if (from.kind === 'varchar') return fromText(sql, to);
  if (!isInstant(from) || !isInstant(to)) return undefined;
  return when(`${tryCast(tryCast(sql, to), from)} = ${sql}`, tryCast(sql, to));
}

function fromText(text: string, to: ColumnType): string | undefined {
  if (to.kind === 'varbinary') return `TRY(from_base64(${text}))`;
  const shape = TEXT_SHAPES[to.kind];
  // DuckDB reads a zone only after seconds.
  const withSeconds = `regexp_replace(${text}, '([T ][0-9]{2}:[0-9]{2})([Z+-])', '\\1:00\\2')`;
  return shape && when(matches(text, shape), tryCast(to.kind === 'timestamptz' ? withSeconds : text, to));
}

function toNumber(sql: string, from: ColumnType, to: ColumnType): string {
  const text = `CAST(${sql} AS VARCHAR)`;
  const fromInteger = from.kind === 'integer' || from.kind === 'bigint';
  if (to.kind === 'real' || to.kind === 'double') {
    if (fromInteger) return when(`${sql} BETWEEN -${SAFE_INTEGERS[to.kind]} AND ${SAFE_INTEGERS[to.kind]}`, sql);
    const float = tryCast(text, to);
    const sameDigits = `${significantDigits(text)} = ${significantDigits(`CAST(${float} AS VARCHAR)`)}`;
    const sameBits = isFloat(from) ? ` OR ${tryCast(float, from)} = ${sql}` : '';
    return when(`${matches(text, NOT_FINITE)} OR (${matches(text, NUMBER)} AND ${sameDigits})${sameBits}`, float);
  }
  if (fromInteger) return tryCast(sql, to);
  const converted = tryCast(sql, to);
  const isSame = `${tryCast(converted, from)} = ${sql}`;
  if (from.kind === 'decimal') return when(isSame, converted);
  const scale = to.kind === 'decimal' ? to.scale : 0;
  const widest = tryCast(withoutExponent(text, scale), { kind: 'decimal', precision: MAX_DECIMAL_PRECISION, scale });
  const byText = when(`${neededDigits(text).scale} <= ${scale}`, tryCast(widest, to));
  if (from.kind !== 'double' || scale > DOUBLE_DIGITS) return byText;
  // Text is ten times slower, and so short a number is the only one that gives its double.
  return `CASE WHEN abs(${sql}) < 1e${DOUBLE_DIGITS - scale} AND ${isSame} THEN ${converted} ELSE ${byText} END`;
}

/** DuckDB's cast to a decimal refuses some numbers with an exponent that fit. This one has at most `scale` places. */
function withoutExponent(text: string, scale: number): string {
  // Room for one digit too many, so that a number which is too large stays so.
  const width = MAX_DECIMAL_PRECISION + 1;
  const zeros = `repeat('0', least(${powerOfTen(text)} + ${scale}, ${width}))`;
  const unscaled = `lpad(${significantDigits(text)} || ${zeros}, ${width}, '0')`;
  const plain = `regexp_extract(${text}, '^-') || regexp_replace(${unscaled}, '^(.{${width - scale}})', '\\1.')`;
  return `CASE WHEN ${text} ILIKE '%e%' THEN ${plain} ELSE ${text} END`;
}

/** The number is its significant digits times ten to this power. */
function powerOfTen(text: string): string {
  const exponent = `coalesce(TRY_CAST(regexp_extract(${text}, '[eE]([+-]?[0-9]+)', 1) AS BIGINT), 0)`;
  const trailingZeros = `length(regexp_extract(replace(${mantissa(text)}, '.', ''), '0*$'))`;
  return `(${exponent} + ${trailingZeros} - length(split_part(${mantissa(text)}, '.', 2)))`;
}

function mantissa(text: string): string {
  return `regexp_extract(${text}, '[0-9.]+')`;
}

function significantDigits(text: string): string {
  return `trim(replace(${mantissa(text)}, '.', ''), '0')`;
}

function matches(text: string, pattern: string): string {
  return `regexp_full_match(${text}, ${quoteText(pattern)})`;
}

function tryCast(sql: string, type: ColumnType): string {
  return `TRY_CAST(${sql} AS ${duckdbType(type)})`;
}

function when(condition: string, sql: string): string {
  return `CASE WHEN ${condition} THEN ${sql} END`;
}
