import { CisternError } from '../../common/errors.ts';
import { phonePattern } from '../../schema/codes.ts';
import { duckdbType, typeName } from '../../schema/types.ts';
import { exponentCodeReading, phoneNumberReading } from './codes.ts';
import { exactnessSql } from './exactness.ts';
import { nonFiniteSql, plainNumber, type Separator, SpellingSql } from './number-spelling.ts';
import { hasLeadingZero, numberType, PLAIN_NUMBER } from './numbers.ts';
import { Ambiguity, type ColumnContext, keptAsText, matchesSql, type Reading, type UnreadableText } from './reading.ts';
import { fitTarget } from './target.ts';
import { isPartOfName, mayBeOneUnit, PERCENT, unitOf } from './units.ts';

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

  const unit = values.map(unitOf).find(Boolean);
  if (unit && !target && isPartOfName(unit, values)) return keptAsText();
  const unlike =
    (unit && mixedUnits(values, unit, context)) ||
    exponentCodeReading(values, context) ||
    phoneNumberReading(values, context);
  if (unlike) return unlike;
  if (!target && (misses(separator) > 0 || numbers.some(hasLeadingZero))) return undefined;

  if (misses(separator) === 0) checkSameUnit(unit, numbers, context);

  const styled = values.find((text, index) => text !== numbers[index]);
  const sql = new SpellingSql(unit);
  const spelledBothWays = (text: string): string => `${sql.matches(text, '.')} AND ${sql.matches(text, ',')}`;
  if (open && !likely) {
    return {
      type: { kind: 'varchar' },
      cast: (text) => text,
      fits: spelledBothWays,
      warnings: [],
      ambiguity: new Ambiguity(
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
    return {
      type,
      cast,
      fits,
      shows,
      plainValues: target ? undefined : values,
      warnings: target ? [] : serialDateWarnings(name, numbers),
    };
  }

  const signs = unit && unit !== PERCENT ? ` The ${unit} signs were dropped.` : '';
  const recalled = open && !context.neighbours.decimal_separator && context.remembered?.decimal_separator;
  const example = recalled ? disputed : (values.find((text) => unitOf(text) && /\d/.test(text)) ?? styled);
  const reason = recalled ? ", as in the dataset's last file (options.decimal_separator)" : '';
  // While the separator is a guess, a value that only one of the two can read has to be looked at.
  const guessed = !shows && !context.decimal_separator;
  const spelled = (text: string): string => {
    if (!guessed) return sql.matches(text, separator);
    return open ? spelledBothWays(text) : `${sql.matches(text, '.')} AND NOT ${sql.hasSeparator(text)}`;
  };
  const alsoPlain = (text: string): string =>
    separator === '.' && !guessed && unit !== PERCENT ? matchesSql(text, PLAIN_NUMBER) : 'false';
  const isPhone = (text: string): string => (target?.forced ? 'false' : matchesSql(text, phonePattern(name)));
  return {
    type,
    cast: (text) => cast(sql.plain(text, separator)),
    fits: (text) =>
      `(${spelled(text)} OR ${alsoPlain(text)} OR ${nonFiniteSql(text)}) AND ${sql.isOfUnit(text)}
        AND NOT ${isPhone(text)} AND ${exact(sql.plain(text, separator))}`,
    shows,
    unit,
    warnings:
      example === undefined
        ? []
        : [
            `Column "${name}": numbers like "${example}" were read as ${plainNumber(example, separator)}${reason}.${signs}`,
          ],
  };
}

/** Amounts in two currencies have no sum, and among percentages a bare 12 could be 12% or 1200%. */
function mixedUnits(
  values: string[],
  unit: string,
  { name, target }: ColumnContext,
): Reading | UnreadableText | undefined {
  const bareIsFine = (text: string): boolean => unit !== PERCENT || !/[1-9]/.test(text);
  const misfit = values.findIndex((text) => (unitOf(text) ?? (bareIsFine(text) ? unit : '')) !== unit);
  if (misfit === -1) return undefined;
  if (target) return { misfit };
  const other = values.find((text) => unitOf(text) === unit);
  return keptAsText(`Column "${name}" was kept as text, because it mixes units: "${other}" and "${values[misfit]}".`);
}

/** The sum of a column that took dollars last month and takes euros now would mean nothing. */
function checkSameUnit(unit: string | undefined, numbers: string[], { name, target, lastUnit }: ColumnContext): void {
  if (!lastUnit || !target || target.forced) return;
  // A workbook, or an export, has percentages as bare fractions.
  const differs = unit
    ? !mayBeOneUnit(unit, lastUnit)
    : lastUnit === PERCENT && numbers.some((text) => Math.abs(Number(text)) >= 2);
  if (!differs) return;
  throw new CisternError(
    'bad_data',
    `Column "${name}" has numbers ${unit ? `in ${unit}` : 'with no sign'}, but an earlier file had them in ${lastUnit}.`,
    `Convert them, or keep them in another column (options.rename). To store them as they are, give the column its type, ${typeName(target.type)}, in \`types\`.`,
  );
}

/** For a number such as 1,234 or 1.234, which either separator can read. */
function likelySeparator(example: string, { delimiter, neighbours, remembered }: ColumnContext): Separator | undefined {
  if (remembered?.decimal_separator && !neighbours.decimal_separator) return remembered.decimal_separator;
  const written = example.includes(',') ? ',' : '.';
  // A sheet's real numbers have a point, whatever was typed as text beside them.
  if (delimiter === '' && written === '.') return '.';
  if (neighbours.decimal_separator) return neighbours.decimal_separator;
  if (delimiter === ',' || delimiter === '') return '.';
  // Semicolons are what spreadsheets write where the comma is the decimal separator.
  return (delimiter === ';') === (written === ',') ? written : undefined;
}

/** Spreadsheets can save a date as its count of days. Only the column's name tells that from any other number. */
function serialDateWarnings(column: string, numbers: string[]): string[] {
  const dated = /(^|[^a-z])(date|day|time|timestamp|at)([^a-z]|$)/i.test(column);
  if (!dated || !numbers.every((text) => Number(text) > 25_000 && Number(text) < 60_000)) return [];
  return [`Column "${column}" was kept as numbers, but may hold spreadsheet dates: days since 1899-12-30.`];
}
