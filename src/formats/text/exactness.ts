import { quoteText } from '../../common/sql.ts';
import { codePattern } from '../../schema/codes.ts';
import { type ColumnType, duckdbType } from '../../schema/types.ts';
import { EXPONENT_CODE } from './codes.ts';
import { nonFiniteSql } from './number-spelling.ts';
import { isFloat, PLAIN_NUMBER, SMALL_DECIMAL } from './numbers.ts';
import { type ColumnContext, matchesSql } from './reading.ts';

/** Tests in SQL that a plainly spelled number comes back from this type unchanged. */
export function exactnessSql(
  type: ColumnType,
  seen: string[],
  { name, target }: ColumnContext,
): (text: string) => string {
  const printed = (text: string, via = ''): string => `TRY_CAST(${text} AS ${duckdbType(type)})${via}::VARCHAR`;
  const digits = (text: string): string => `trim(regexp_replace(${text}, '[eE].*|[^0-9]', '', 'g'), '0')`;
  const sameDigits = (text: string, via?: string): string => `${digits(printed(text, via))} = ${digits(text)}`;
  const code = `${codePattern(name)}${type.kind === 'bigint' || type.kind === 'integer' ? `|^(?:${EXPONENT_CODE})$` : ''}`;
  const noCode = (text: string): string =>
    target?.forced ? 'true' : `NOT regexp_matches(${text}, ${quoteText(code)})`;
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
  const usual = `-?${integer}${scale > 0 ? String.raw`(?:\.\d{1,${scale}})?` : ''}`;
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
