import { type ColumnType, MAX_DECIMAL_PRECISION } from '../../schema/types.ts';

/** A number as programs write it. Patterns in this folder mean the same to JavaScript and to DuckDB. */
export const PLAIN_NUMBER = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,4})?`;
export const NON_FINITE = '[+-]?(?:nan|inf|infinity)';

const IS_PLAIN = new RegExp(`^${PLAIN_NUMBER}$`);
const IS_NON_FINITE = new RegExp(`^${NON_FINITE}$`, 'i');
/** No type holds a longer number, and the patterns are slow on a megabyte of digits. */
const MAX_NUMBER_LENGTH = 400;

/** DuckDB multiplies 18-digit decimals within 18 digits, so only small ones get that precision. */
export const SMALL_DECIMAL = { precision: 18, digits: 14, scale: 4 };

interface Digits {
  negative: boolean;
  /** Without leading or trailing zeros, so empty for zero. */
  significant: string;
  /** How many of them stand before the point. It may be negative, or more than there are. */
  point: number;
  /** Places after the point as written, trailing zeros included. */
  scale: number;
}

export function isNumeric(type: ColumnType): boolean {
  return isFloat(type) || type.kind === 'integer' || type.kind === 'bigint' || type.kind === 'decimal';
}

export function isFloat(type: ColumnType): boolean {
  return type.kind === 'double' || type.kind === 'real';
}

export function isNonFinite(text: string): boolean {
  return IS_NON_FINITE.test(text);
}

export function isNumber(text: string): boolean {
  return text.length <= MAX_NUMBER_LENGTH && (IS_PLAIN.test(text) || isNonFinite(text));
}

/** Such as 00501, which is a code: a number would not give the zeros back. */
export function hasLeadingZero(text: string): boolean {
  return /^[+-]?0\d/.test(text);
}

function digitsOf(text: string): Digits {
  const [mantissa = '', exponent = '0'] = text.replace(/^[+-]/, '').split(/e/i);
  const [whole = '', fraction = ''] = mantissa.split('.');
  const fromFirstDigit = (whole + fraction).replace(/^0+/, '');
  const places = fraction.length - Number(exponent);
  return {
    negative: text.startsWith('-'),
    significant: fromFirstDigit.replace(/0+$/, ''),
    point: fromFirstDigit === '' ? 0 : fromFirstDigit.length - places,
    scale: Math.max(0, places),
  };
}

/** All that the choice of a type looks at in a number. Numbers with the same shape can stand in for each other. */
export function numberShape(text: string): string {
  if (/^-?[1-9]\d{0,14}$/.test(text)) return `${text.length}${text.startsWith('-')}`;
  if (isNonFinite(text) || !isNumber(text)) return String(isNumber(text));
  const { significant, point, scale } = digitsOf(text);
  const exponent = /e/i.test(text);
  const long = (exponent || text.length > 15) && [holdsNumber({ kind: 'bigint' }, text), printsAs(Number(text), text)];
  return `${point} ${scale} ${significant.length} ${exponent} ${text.includes('.')} ${hasLeadingZero(text)} ${text.startsWith('+')} ${long}`;
}

/** The same value with no exponent and no spare zeros. */
export function withoutExponent(text: string): string {
  const { negative, significant, point } = digitsOf(text);
  const whole = point > 0 ? significant.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? significant.slice(point) : '0'.repeat(-point) + significant;
  return `${negative ? '-' : ''}${whole}${fraction && '.'}${fraction}`;
}

/** Whether a column of this type gives the same number back. */
export function holdsNumber(type: ColumnType, text: string): boolean {
  if (!isNumber(text)) return false;
  if (isNonFinite(text)) return isFloat(type);
  if (type.kind === 'double') return printsAs(Number(text), text);
  if (type.kind === 'real') return realHolds(text);
  const { significant, point } = digitsOf(text);
  const places = significant.length - point;
  if (type.kind === 'decimal') return places <= type.scale && point <= type.precision - type.scale;
  if (places > 0 || point > 19) return false;
  if (point < 10) return true;
  const value = BigInt(withoutExponent(text));
  return BigInt.asIntN(type.kind === 'integer' ? 32 : 64, value) === value;
}

function printsAs(value: number, text: string): boolean {
  const printed = String(value);
  return printed === text || (Number.isFinite(value) && digitsOf(printed).significant === digitsOf(text).significant);
}

function realHolds(text: string): boolean {
  const value = Math.fround(Number(text));
  for (let precision = 1; precision <= 9; precision++) {
    const shortest = Number(value.toPrecision(precision));
    if (Math.fround(shortest) === value) return printsAs(shortest, text) || printsAs(value, text);
  }
  return false;
}

/** The type that keeps every digit of these plain numbers, if there is one. */
export function numberType(texts: readonly string[], prefer?: 'double' | 'decimal'): ColumnType | undefined {
  const allFit = (kind: 'bigint' | 'double'): ColumnType | undefined =>
    texts.every((text) => holdsNumber({ kind }, text)) ? { kind } : undefined;
  if (texts.some(isNonFinite)) return allFit('double');
  if (texts.every((text) => /^[+-]?\d+$/.test(text))) return allFit('bigint') ?? decimalType(texts);
  const computed = prefer ? prefer === 'double' : looksComputed(texts);
  return computed ? (allFit('double') ?? decimalType(texts)) : (decimalType(texts) ?? allFit('double'));
}

/** A program that prints floats uses exponents, or long tails of uneven length. */
function looksComputed(texts: readonly string[]): boolean {
  if (texts.some((text) => /e/i.test(text))) return true;
  const numbers = texts.map(digitsOf);
  return (
    numbers.some(({ scale }) => scale !== numbers[0]?.scale) &&
    numbers.some(({ significant, scale }) => significant.length >= 15 && scale >= 8)
  );
}

function decimalType(texts: readonly string[]): ColumnType | undefined {
  let whole = 0;
  let scale = 0;
  for (const text of texts) {
    const digits = digitsOf(text);
    whole = Math.max(whole, digits.point);
    scale = Math.max(scale, digits.scale);
  }
  if (whole + scale > MAX_DECIMAL_PRECISION) return undefined;
  const small = whole + scale <= SMALL_DECIMAL.digits && scale <= SMALL_DECIMAL.scale;
  return { kind: 'decimal', precision: small ? SMALL_DECIMAL.precision : MAX_DECIMAL_PRECISION, scale };
}
