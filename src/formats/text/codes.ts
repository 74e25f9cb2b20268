/** Codes that are spelled like numbers. Read as numbers they would change, or merge. */

import type { DuckDBListValue } from '@duckdb/node-api';
import { isPhoneNumber } from '../../schema/codes.ts';
import { type TextCells, VALUE } from './cells.ts';
import { isFloat } from './numbers.ts';
import { type ColumnContext, keptAsText, matchesSql, type Reading, type UnreadableText } from './reading.ts';

/** Such as 52E104. Programs write a point or a signed exponent, and people 1e6. */
export const EXPONENT_CODE = String.raw`\d+E\d+|\d\d+e\d+|\de\d{3,}`;
const IS_EXPONENT_CODE = new RegExp(`^(?:${EXPONENT_CODE})$`);
const WHOLE_OR_BARE_EXPONENT = String.raw`\d+(?:[eE]\d+)?`;
const IS_WHOLE_OR_BARE_EXPONENT = new RegExp(`^${WHOLE_OR_BARE_EXPONENT}$`);

const DOTTED = String.raw`\d{1,4}(?:\.\d{1,3})?`;
const IS_DOTTED = new RegExp(`^${DOTTED}$`);
const MAX_DOTTED_VALUES = 20_000;
const CODE_NAME =
  /(?<!\p{L})(id|no|nr|ref|code|version|ver|release|build|clause|section|sect|chapter|article|paragraph|para|rule|step|wbs|outline|icd\d*|diagnosis|kapitel|abschnitt|ziffer|pos|nummer|chapitre|versi[oó]ne?|c[oó]digo|codice)(?!\p{L})/iu;
const MEASURE_NAME =
  /price|cost|amount|total|fee|rate|value|weight|length|height|score|balance|qty|quantity|preis|betrag|prix|montant|precio|importe|prezzo|prijs/i;

const asCodes = (column: string, example: string): string =>
  `Column "${column}" was kept as text, because values like "${example}" look like codes. If they are numbers, give it a type in \`types\`.`;

/** A reading for codes with an E, unless other values show that the column holds measurements. */
export function exponentCodeReading(
  values: string[],
  { name, target }: ColumnContext,
): Reading | UnreadableText | undefined {
  const misfit = values.findIndex((text) => IS_EXPONENT_CODE.test(text));
  if (misfit === -1 || !values.every((text) => IS_WHOLE_OR_BARE_EXPONENT.test(text))) return undefined;
  if (target) return target.forced || isFloat(target.type) || target.type.kind === 'decimal' ? undefined : { misfit };
  const fits = (text: string): string => matchesSql(text, WHOLE_OR_BARE_EXPONENT);
  return { ...keptAsText(asCodes(name, values[misfit] as string)), fits };
}

/** One phone number shows that the numbers beside it are no amounts. */
export function phoneNumberReading(
  values: string[],
  { name, target }: ColumnContext,
): Reading | UnreadableText | undefined {
  const misfit = values.findIndex((text) => isPhoneNumber(text, name));
  if (misfit === -1 || target?.forced) return undefined;
  return target ? { misfit } : keptAsText(asCodes(name, values[misfit] as string));
}

/**
 * The readings, with columns such as 1.9, 1.10 as text. A program either pads every fraction or drops every last
 * zero, so only a column that does neither is looked at, whole.
 */
export async function withDottedCodes(
  cells: TextCells,
  columns: { name: string }[],
  readings: Reading[],
): Promise<Reading[]> {
  const suspects = columns.flatMap(({ name }, index) => (mayBeDotted(name, readings[index] as Reading) ? index : []));
  if (suspects.length === 0) return readings;
  const text = `trim(${VALUE})`;
  const places = `strlen(${text}) - nullif(strpos(${text}, '.'), 0)`;
  const uneven = await cells.session.rows(`SELECT place FROM ${cells.stackedSql(suspects)} GROUP BY place
    HAVING bool_or(ends_with(${text}, '0') AND ${places} > 1) AND min(${places}) < max(${places})
      AND approx_count_distinct(${text}) < ${MAX_DOTTED_VALUES}`);
  if (uneven.length === 0) return readings;
  const lists = await cells.session.rows(`SELECT place, list_sort(list(DISTINCT ${text}))
    FROM ${cells.stackedSql(uneven.map(([place]) => Number(place)))} WHERE regexp_matches(${text}, '[0-9]') GROUP BY place`);
  const values = new Map(lists.map(([place, list]) => [Number(place), (list as DuckDBListValue).items as string[]]));
  return readings.map((reading, index) => {
    const found = values.get(index);
    return found ? dottedReading(columns[index]?.name ?? '', found, reading) : reading;
  });
}

function mayBeDotted(name: string, { type, plainValues = [''] }: Reading): boolean {
  if (type.kind !== 'decimal' || type.scale < 2 || type.scale > 3 || MEASURE_NAME.test(name)) return false;
  return plainValues.every((text) => IS_DOTTED.test(text) && (!/\.0\d/.test(text) || CODE_NAME.test(spaced(name))));
}

export function hasNameOfCodes(column: string): boolean {
  return CODE_NAME.test(spaced(column)) && !MEASURE_NAME.test(column);
}

function spaced(name: string): string {
  return name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ');
}

function dottedReading(name: string, values: string[], asNumbers: Reading): Reading {
  if (!values.every((text) => IS_DOTTED.test(text))) return asNumbers;
  const all = new Set(values);
  const padded = values.filter((text) => /\.\d+0$/.test(text));
  const twin = padded.find((text) => all.has(text.slice(0, -1)));
  // In a numbering, 1.10 comes after 1.9, and nothing is 1.05.
  const counts = (text: string): boolean => {
    const [major, minor] = text.split('.');
    return (
      all.has(`${major}.${Number(minor) - 1}`) || (minor === '10' && (all.has(`${major}.1`) || all.has(`${major}.11`)))
    );
  };
  const numbered = !values.some((text) => /\.0\d/.test(text)) && padded.find(counts);
  const code = numbered || (CODE_NAME.test(spaced(name)) && (twin ?? padded[0]));
  if (code) return keptAsText(asCodes(name, code));
  if (!twin) return asNumbers;
  const merged = `Column "${name}": ${twin.slice(0, -1)} and ${twin} were read as one number. If they are codes, give it the type varchar in \`types\`.`;
  return { ...asNumbers, warnings: [...asNumbers.warnings, merged] };
}
