/** Numbers as people write them: grouped, with a currency or percent sign, or with an accountant's minus. */

import { quoteText } from '../../common/sql.ts';
import { isNonFinite, isNumber, NON_FINITE } from './numbers.ts';
import { matchesSql } from './reading.ts';
import { PERCENT, unitOf } from './units.ts';

export type Separator = '.' | ',';

/** Stands for any unit in the patterns, since some units hold a dot or an E. */
const UNIT = '¤';
/** Accounting formats fill the cell with spaces. */
const SPACES = '[ \u00a0\u202f]{0,20}';
const GROUP_MARKS = "[ \u00a0\u202f'’]";
const SIGN = '[-+−–]';
const NEGATIVE = '^[^0-9]*[-−–(]|-[^0-9]*$';
const MAX_LENGTH = 100;

function styledPattern(separator: Separator, unit: string): string {
  const point = `[${separator}]`;
  const mark = separator === '.' ? ',' : '[.]';
  const lakhs = separator === '.' ? String.raw`|[1-9]\d?(?:,\d\d)+,\d{3}` : '';
  const whole = String.raw`(?:[1-9]\d{0,2}(?:(?:${mark}\d{3})+|(?:${GROUP_MARKS}\d{3})+)${lakhs}|\d+)`;
  const digits = String.raw`(?:${whole}(?:${point}\d+)?|${point}\d+)(?:[eE][+-]?\d{1,4})?`;
  const signed = (number: string): string => String.raw`(?:${SIGN}?${number}|\(${number}\)|${number}-)`;
  if (!unit) return signed(digits);
  const [before, after] = [unit + SPACES, SPACES + unit];
  // An accountant writes zero as a dash.
  const inner = `(?:${signed(digits)}|[-–])`;
  return `${signed(`(?:${before}${digits}|${digits}(?:${after})?)`)}|${before}${inner}|${inner}${after}`;
}

/** All that is dropped from a styled number to leave its digits, separator and exponent. */
function ornaments(separator: Separator): string {
  return `^[^0-9${separator}]+|[^0-9]+$|[^0-9eE+${separator}-]`;
}

const STYLES = {
  '.': { pattern: new RegExp(`^(?:${styledPattern('.', UNIT)})$`), ornaments: new RegExp(ornaments('.'), 'g') },
  ',': { pattern: new RegExp(`^(?:${styledPattern(',', UNIT)})$`), ornaments: new RegExp(ornaments(','), 'g') },
};
const IS_NEGATIVE = new RegExp(NEGATIVE);
/** Over a number with two zeros before it. The point moves in the text, so that no digit is rounded. */
const HUNDREDS = String.raw`^0*?([1-9]\d*|0)(\d\d)(?:\.(\d*))?$`;
const AS_HUNDREDS = new RegExp(HUNDREDS);

/** The plain spelling of a number, or an empty string for any other text. A percentage gives its fraction. */
export function plainNumber(text: string, separator: Separator): string {
  if (isNonFinite(text) || (separator === '.' && isNumber(text))) return text;
  if (text.length > MAX_LENGTH) return '';
  const unit = unitOf(text);
  const marked = unit ? text.replace(unit, UNIT) : text;
  const style = STYLES[separator];
  if (!style.pattern.test(marked) || (unit === PERCENT && !/^[^e]*\d[^e]*$/i.test(text))) return '';
  const digits = marked.replace(style.ornaments, '').replace(separator, '.');
  if (digits === '') return '0';
  const size = unit === PERCENT ? `000${digits}`.replace(AS_HUNDREDS, '$1.$2$3') : digits;
  return IS_NEGATIVE.test(marked) ? `-${size}` : size;
}

export function looksLikeNumber(text: string): boolean {
  return !isNonFinite(text) && (plainNumber(text, '.') !== '' || plainNumber(text, ',') !== '');
}

export function nonFiniteSql(text: string): string {
  return matchesSql(text, `(?i)${NON_FINITE}`);
}

/** The same in SQL, for a column whose numbers have this unit or none. */
export class SpellingSql {
  private readonly unit: string | undefined;

  constructor(unit: string | undefined) {
    this.unit = unit;
  }

  matches(text: string, separator: Separator): string {
    const spelled = matchesSql(this.marked(text), styledPattern(separator, this.unit ? UNIT : ''));
    return this.unit === PERCENT ? `${spelled} AND ${matchesSql(text, '[^eE]*[0-9][^eE]*')}` : spelled;
  }

  hasSeparator(text: string): string {
    return `regexp_matches(${this.marked(text)}, '[.,]')`;
  }

  /** Among percentages, 12 could be 12% or 1200%. */
  isOfUnit(text: string): string {
    return this.unit === PERCENT ? `(contains(${text}, '%') OR NOT regexp_matches(${text}, '[1-9]'))` : 'true';
  }

  plain(text: string, separator: Separator): string {
    const marked = this.marked(text);
    const digits = `replace(regexp_replace(${marked}, ${quoteText(ornaments(separator))}, '', 'g'), '${separator}', '.')`;
    const size =
      this.unit === PERCENT
        ? String.raw`regexp_replace('000' || ${digits}, ${quoteText(HUNDREDS)}, '\1.\2\3')`
        : digits;
    const zero = this.unit ? `WHEN NOT regexp_matches(${text}, '[0-9]') THEN '0'` : '';
    return `CASE WHEN ${nonFiniteSql(text)} THEN ${text} ${zero}
      WHEN regexp_matches(${marked}, ${quoteText(NEGATIVE)}) THEN '-' || ${size} ELSE ${size} END`;
  }

  private marked(text: string): string {
    return this.unit ? `replace(${text}, ${quoteText(this.unit)}, '${UNIT}')` : text;
  }
}
