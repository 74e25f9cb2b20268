import { quoteText } from '../../common/sql.ts';
import { listNames, shorten } from '../../common/text.ts';
import { isAmountName } from '../../schema/codes.ts';
import { type ColumnType, duckdbType } from '../../schema/types.ts';
import { dateReading, looksLikeDate } from './date-reading.ts';
import { isTemporal } from './iso.ts';
import { numberReading } from './number-reading.ts';
import { looksLikeNumber } from './number-spelling.ts';
import { hasLeadingZero, isNonFinite, isNumeric } from './numbers.ts';
import { type ColumnContext, keptAsText, matchesSql, type Reading, type UnreadableText } from './reading.ts';
import { fitTarget, SPELLED, TRUE_WORDS, type WantedType, wholeText } from './target.ts';

/** These mean "no value" among numbers, dates or booleans. In a text column they are text: NA is Namibia. */
const PLACEHOLDER = /^(n\/a|n\.a\.|na|null|none|nil|nat|\\n|-+|–|—|#(n\/a|div\/0!|value!|ref!|name\?|num!|null!))$/i;
const PADDING = ' \t\u00a0';
const TRUE_OR_FALSE = 'true|false';
const IS_TRUE_OR_FALSE = wholeText(TRUE_OR_FALSE);

/** Numbers only in the company of others. Alone they are phone numbers, footnote marks, IP addresses or words. */
const CODE = String.raw`\+\d{7,}|\(\d{1,3}\)|\d{3}(?: \d{3})+|\d{1,3}(?:\.\d{1,3}){3}|nan|inf`;
const IS_CODE = wholeText(CODE);

export function isPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}

export function looksLikeData(text: string): boolean {
  const value = text.trim();
  return looksLikeNumber(value) || looksLikeDate(value) || IS_TRUE_OR_FALSE.test(value);
}

function unpad(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && PADDING.includes(text.charAt(start))) start++;
  while (start < end && PADDING.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Chooses how to read a column from the values seen so far. `fits` then finds any that should change the choice. */
export function columnReading(seen: string[], context: ColumnContext): Reading | UnreadableText {
  const { name, target } = context;
  if (target?.type.kind === 'varchar') return keptAsText();
  const isAbsent = (value: string): boolean =>
    value === '' ? target?.type.kind !== 'varbinary' : !context.null_values && PLACEHOLDER.test(value);
  const trimmed = seen.map(unpad);
  const absent = [...new Set(trimmed.filter(isAbsent))];
  const values = trimmed.filter((value) => !isAbsent(value));
  const padded = trimmed.some((value, index) => value !== seen[index]);
  const cleaned = (text: string): string => {
    const value = padded ? `trim(${text}, ${quoteText(PADDING)})` : text;
    if (absent.length === 0) return value;
    return `CASE WHEN ${value} NOT IN (${absent.map(quoteText).join(', ')}) THEN ${value} END`;
  };

  const isSignedAmount = (value: string): boolean => value.startsWith('+') && isAmountName(name);
  if (!target && values.every((value) => IS_CODE.test(value) && !isSignedAmount(value))) {
    const type: ColumnType = { kind: seen.length === 0 ? 'unknown' : 'varchar' };
    const undecided = (text: string): string => (values.length === 0 ? 'false' : matchesSql(text, `(?i)${CODE}`));
    return { ...keptAsText(), type, fits: (text) => `${cleaned(text)} IS NULL OR ${undecided(cleaned(text))}` };
  }
  const reading = target ? targetReading(values, target, context) : inferredReading(values, context);
  if (!reading) return keptAsText(...textWarnings(name, values));
  if ('misfit' in reading) return { misfit: trimmed.indexOf(values[reading.misfit] as string) };
  const { fits } = reading;
  if (!fits) return reading;
  const fitsOrAbsent = (text: string): string =>
    `CASE WHEN ${cleaned(text)} IS NULL THEN true ELSE ${fits(cleaned(text))} END`;
  if (reading.type.kind === 'varchar') return { ...reading, fits: fitsOrAbsent };

  const placeholders = absent.filter((value) => value !== '');
  const nulls = placeholders.length > 0 ? [`Column "${name}": ${listNames(placeholders)} was read as null.`] : [];
  return {
    ...reading,
    cast: (text) => reading.cast(cleaned(text)),
    fits: fitsOrAbsent,
    warnings: [...reading.warnings, ...nulls],
  };
}

function inferredReading(values: string[], context: ColumnContext): Reading | UnreadableText | undefined {
  if (values.every((value) => IS_TRUE_OR_FALSE.test(value))) return spelledReading('boolean', TRUE_OR_FALSE);
  const numeric = values.every((value) => looksLikeNumber(value) || isNonFinite(value));
  return numeric ? numberReading(values, context) : dateReading(values, context);
}

function targetReading(
  values: string[],
  target: WantedType,
  context: ColumnContext,
): Reading | UnreadableText | undefined {
  const { type } = target;
  if (values.length === 0) {
    return { type, cast: () => `CAST(NULL AS ${duckdbType(type)})`, fits: () => 'false', warnings: [] };
  }
  if (isNumeric(type)) return numberReading(values, context);
  if (isTemporal(type)) return dateReading(values, context);
  const fitted = fitTarget(values, target);
  if (typeof fitted === 'number') return { misfit: fitted };
  const kind = type.kind as keyof typeof SPELLED;
  return spelledReading(kind, SPELLED[kind]);
}

function spelledReading(kind: keyof typeof SPELLED, pattern: string): Reading {
  const casts = {
    boolean: (text: string) => `(lower(${text}) IN (${TRUE_WORDS.split('|').map(quoteText).join(', ')}))`,
    uuid: (text: string) => `CAST(${text} AS UUID)`,
    varbinary: (text: string) => `from_base64(${text})`,
  };
  const complete = (text: string): string => (kind === 'varbinary' ? ` AND length(${text}) % 4 = 0` : '');
  return {
    type: { kind },
    cast: casts[kind],
    fits: (text) => matchesSql(text, `(?i)${pattern}`) + complete(text),
    warnings: [],
  };
}

/** Says why a column that mostly holds numbers or dates is text, since sums and sorting will surprise. */
function textWarnings(column: string, values: string[]): string[] {
  const others = values.filter((value) => !looksLikeData(value));
  if (others.length * 2 > values.length || values.some((value) => /^\d+$/.test(value) && hasLeadingZero(value))) {
    return [];
  }
  const [other] = others;
  if (values.every((value) => /^\d\d?[.-]\d\d?[.-]\d\d$/.test(value)) && other === undefined)
    return [`Column "${column}" was kept as text. If values like "${values[0]}" are dates, set options.date_order.`];
  if (other === undefined)
    return [`Column "${column}" was kept as text, because no one type holds all its values exactly.`];
  const cure = others.every((value, index) => value === values[index] && !/\d/.test(value))
    ? 'If they are a title or more of the header, set options.skip_lines or header_rows. If they mean "no value", list them in options.null_values.'
    : 'If they mean "no value", list them in options.null_values.';
  return [`Column "${column}" was kept as text because of values like "${shorten(other, 40)}". ${cure}`];
}
