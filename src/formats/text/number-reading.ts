import { CisternError } from '../../common/errors.ts';
import { quoteText } from '../../common/sql.ts';
import { type ColumnType, duckdbType } from '../../schema/types.ts';
import {
  hasLeadingZero,
  isFloat,
  isNonFinite,
  isNumber,
  NON_FINITE,
  numberType,
  PLAIN_NUMBER,
  SMALL_DECIMAL,
} from './numbers.ts';
import { type ColumnContext, matchesSql, type Reading, type UnreadableText } from './reading.ts';
import { fitTarget } from './target.ts';

type Separator = '.' | ',';

const CURRENCY = '[$€£¥₹]';
const SPACE = '[ \u00a0\u202f]';
const GROUP_MARKS = "[ \u00a0\u202f'’]";
const NEGATIVE = '^[^0-9]*[-−(]|-$';

/** A number as people write it: grouped, with a currency sign, or with an accountant's minus. */
function styledPattern(separator: Separator, currency: string): string {
  const point = `[${separator}]`;
  const mark = separator === '.' ? ',' : '[.]';
  const lakhs = separator === '.' ? String.raw`|[1-9]\d?(?:,\d\d)+,\d{3}` : '';
  const whole = String.raw`(?:[1-9]\d{0,2}(?:(?:${mark}\d{3})+|(?:${GROUP_MARKS}\d{3})+)${lakhs}|\d+)`;
  const digits = String.raw`(?:${whole}(?:${point}\d+)?|${point}\d+)(?:[eE][+-]?\d{1,4})?`;
  const amount = `(?:${currency}${SPACE}?${digits}|${digits}(?:${SPACE}?${currency})?)`;
  return String.raw`[-+−]?${amount}|${currency}${SPACE}?(?:[-−]${digits}|\(${digits}\))|\(${amount}\)|${amount}-`;
}

/** All that is dropped from a styled number to leave its digits, separator and exponent. */
function ornaments(separator: Separator): string {
  return `^[^0-9${separator}]+|[^0-9]+$|[^0-9eE+${separator}-]`;
}

const STYLES = {
  '.': { pattern: new RegExp(`^(?:${styledPattern('.', CURRENCY)})$`), ornaments: new RegExp(ornaments('.'), 'g') },
  ',': { pattern: new RegExp(`^(?:${styledPattern(',', CURRENCY)})$`), ornaments: new RegExp(ornaments(','), 'g') },
};
const IS_NEGATIVE = new RegExp(NEGATIVE);
const HAS_CURRENCY = new RegExp(CURRENCY);

/** The plain spelling of a number, or an empty string for any other text. */
function plainNumber(text: string, separator: Separator): string {
  if (isNonFinite(text) || (separator === '.' && isNumber(text))) return text;
  const style = STYLES[separator];
  if (text.length > 100 || !style.pattern.test(text)) return '';
  return (IS_NEGATIVE.test(text) ? '-' : '') + text.replace(style.ornaments, '').replace(separator, '.');
}

function plainNumberSql(text: string, separator: Separator): string {
  const digits = `replace(regexp_replace(${text}, ${quoteText(ornaments(separator))}, '', 'g'), '${separator}', '.')`;
  return `CASE WHEN ${nonFiniteSql(text)} THEN ${text}
    WHEN regexp_matches(${text}, ${quoteText(NEGATIVE)}) THEN '-' || ${digits} ELSE ${digits} END`;
}

export function looksLikeNumber(text: string): boolean {
  return !isNonFinite(text) && (plainNumber(text, '.') !== '' || plainNumber(text, ',') !== '');
}

/** Reads values as numbers. Without a target, the result is undefined when they are not all numbers. */
export function numberReading(values: string[], context: ColumnContext): Reading | UnreadableText | undefined {
  const { name, target } = context;
  const plain = {
    '.': values.map((text) => plainNumber(text, '.')),
    ',': values.map((text) => plainNumber(text, ',')),
  };
  const misses = (separator: Separator): number => plain[separator].filter((text) => text === '').length;
  const disputed = values.find((_, index) => plain['.'][index] !== plain[','][index]);
  const open = disputed !== undefined && !context.decimal_separator && misses('.') === 0 && misses(',') === 0;
  const likely = open ? likelySeparator(disputed, context) : misses(',') < misses('.') ? ',' : '.';
  const separator = context.decimal_separator ?? likely ?? '.';
  const numbers = plain[separator];

  const currencies = new Set(values.flatMap((text) => HAS_CURRENCY.exec(text) ?? []));
  const [currency] = currencies;
  if (currencies.size > 1) {
    return target && { misfit: values.findIndex((text) => HAS_CURRENCY.test(text) && !text.includes(currency ?? '')) };
  }
  if (!target && (misses(separator) > 0 || numbers.some(hasLeadingZero))) return undefined;

  const styled = values.find((text, index) => text !== numbers[index]);
  const sign = currency ? `[${currency}]` : '[^\\s\\S]';
  const spelling = (text: string, mark: Separator): string => matchesSql(text, styledPattern(mark, sign));
  if (open && !likely) {
    return {
      type: { kind: 'varchar' },
      cast: (text) => text,
      fits: (text) => `${spelling(text, '.')} AND ${spelling(text, ',')}`,
      warnings: [],
      ambiguity: new CisternError(
        'bad_data',
        `Column "${name}" is ambiguous: in numbers like ${disputed}, the mark could start decimals or group thousands.`,
        'Set options.decimal_separator to "." or ",", or give the column the type varchar in `types`.',
      ),
    };
  }

  const type = target ? fitTarget(numbers, target) : numberType(numbers);
  if (typeof type === 'number') return { misfit: type };
  if (!type) return undefined;
  const exact = exactnessSql(type, numbers, context);
  const shows = disputed !== undefined && !open ? { decimal_separator: separator } : undefined;
  const cast = (text: string): string => `CAST(${text} AS ${duckdbType(type)})`;
  if (styled === undefined && separator === '.') {
    // So far whole numbers only: a first 1.234 has to be looked at, where the delimiter casts doubt on it.
    const unsettled = !shows && !context.decimal_separator && likelySeparator('1.234', context) !== '.';
    const fits = (text: string): string => (unsettled ? `NOT contains(${text}, '.') AND ` : '') + exact(text);
    return { type, cast, fits, shows, warnings: target ? [] : serialDateWarnings(name, numbers) };
  }

  const signs = currency ? ` The ${currency} signs were dropped.` : '';
  // While the separator is a guess, a value that only one of the two can read has to be looked at.
  const guessed = !shows && !context.decimal_separator;
  const spelled = (text: string): string => {
    if (!guessed) return spelling(text, separator);
    return open
      ? `${spelling(text, '.')} AND ${spelling(text, ',')}`
      : `${spelling(text, '.')} AND NOT regexp_matches(${text}, '[.,]')`;
  };
  const alsoPlain = (text: string): string =>
    separator === '.' && !guessed ? matchesSql(text, PLAIN_NUMBER) : 'false';
  return {
    type,
    cast: (text) => cast(plainNumberSql(text, separator)),
    fits: (text) =>
      `(${spelled(text)} OR ${alsoPlain(text)} OR ${nonFiniteSql(text)}) AND ${exact(plainNumberSql(text, separator))}`,
    shows,
    warnings:
      styled === undefined
        ? []
        : [`Column "${name}": numbers like "${styled}" were read as ${plainNumber(styled, separator)}.${signs}`],
  };
}

/** For a number such as 1,234 or 1.234, which either separator can read. */
function likelySeparator(example: string, { delimiter, neighbours }: ColumnContext): Separator | undefined {
  const written = example.includes(',') ? ',' : '.';
  if (delimiter === ',') return neighbours.decimal_separator === written ? written : '.';
  if (neighbours.decimal_separator) return neighbours.decimal_separator;
  // Semicolons are what spreadsheets write where the comma is the decimal separator.
  return (delimiter === ';') === (written === ',') ? written : undefined;
}

/** Spreadsheets can save a date as its count of days. Only the column's name tells that from any other number. */
function serialDateWarnings(column: string, numbers: string[]): string[] {
  const dated = /(^|[^a-z])(date|day|time|timestamp|at)([^a-z]|$)/i.test(column);
  if (!dated || !numbers.every((text) => Number(text) > 25_000 && Number(text) < 60_000)) return [];
  return [`Column "${column}" was kept as numbers, but may hold spreadsheet dates: days since 1899-12-30.`];
}

function nonFiniteSql(text: string): string {
  return matchesSql(text, `(?i)${NON_FINITE}`);
}

/** Tests in SQL that a plainly spelled number comes back from this type unchanged. */
function exactnessSql(type: ColumnType, seen: string[], { target }: ColumnContext): (text: string) => string {
  const printed = (text: string, via = ''): string => `TRY_CAST(${text} AS ${duckdbType(type)})${via}::VARCHAR`;
  const digits = (text: string): string => `trim(regexp_replace(${text}, '[eE].*|[^0-9]', '', 'g'), '0')`;
  const sameDigits = (text: string, via?: string): string => `${digits(printed(text, via))} = ${digits(text)}`;
  const noCode = (text: string): string =>
    target?.forced ? 'true' : `NOT regexp_matches(${text}, ${quoteText(String.raw`^[+-]?0\d`)})`;
  const wellFormed = (text: string): string => `${matchesSql(text, PLAIN_NUMBER)} AND ${noCode(text)}`;

  if (isFloat(type)) {
    const widened = (text: string): string => (type.kind === 'real' ? sameDigits(text, '::DOUBLE') : 'false');
    return (text) => `CASE WHEN ${printed(text)} = ${text} THEN true WHEN ${nonFiniteSql(text)} THEN true
      ELSE ${wellFormed(text)} AND (${sameDigits(text)} OR ${widened(text)}) END`;
  }

  // One pattern settles nearly every value. The general test costs ten times as much.
  const scale = type.kind === 'decimal' ? type.scale : 0;
  const whole = wholeDigits(type, target !== undefined);
  const integer = whole > 0 ? String.raw`(?:0|[1-9]\d{0,${whole - 1}})` : '0';
  const usual = `[+-]?${integer}${scale > 0 ? String.raw`(?:\.\d{1,${scale}})?` : ''}`;
  // An inferred type has to see a longer fraction, even one of zeros, to keep its scale.
  const loose = target !== undefined || seen.some((text) => /e/i.test(text));
  const fraction = scale > 0 ? String.raw`(?:\.\d{0,${scale}})?` : '';
  const size = type.kind === 'decimal' ? `{0,${whole}}` : '+';
  const shape = (text: string): string => (loose ? 'true' : matchesSql(text, String.raw`[+-]?\d${size}${fraction}`));
  return (text) => `CASE WHEN ${matchesSql(text, usual)} THEN true
    ELSE ${shape(text)} AND ${wellFormed(text)} AND ${sameDigits(text)} END`;
}

/** How many digits before the point are sure to leave the type as it is. */
function wholeDigits(type: ColumnType, given: boolean): number {
  if (type.kind !== 'decimal') return type.kind === 'integer' ? 9 : 18;
  return (!given && type.precision === SMALL_DECIMAL.precision ? SMALL_DECIMAL.digits : type.precision) - type.scale;
}
