/** Headers of several rows: groups above names, and units below them. */

import { type CellKind, columnKinds, fitsColumns, hasData, isTyped, kindsOf, namedColumns } from './kinds.ts';
import { filledColumns, filledCount, filledTexts, hasTwins, type Row, textAt } from './row.ts';
import { isUnit } from './words.ts';

interface Site {
  upper: Row;
  lower: Row;
  /** The columns of numbers or dates that the lower row names. */
  named: number;
}

/** Two rows are one header if any of these holds. */
export const GROUP_RULES = {
  /** Merged cells above several names. A title is merged from the first column, or stands alone. */
  mergedGroups: ({ upper, lower }) =>
    filledCount(upper) > 1 &&
    (upper.spans ?? []).some(
      ([first]) => first > 0 && textAt(upper, first) && textAt(lower, first) && textAt(lower, first + 1),
    ),

  /** The names repeat, and the row above tells them apart. */
  repeatedNames: ({ upper, lower }) =>
    filledCount(upper) > 1 &&
    (spreads(upper, lower) || hasTwins(filledTexts(upper))) &&
    hasTwins(filledTexts(lower)) &&
    !hasTwins(filledTexts(joinRows(upper, lower))),

  /** Each row names columns that the other leaves out. */
  interlocking: ({ upper, lower, named }) =>
    named > 1 &&
    filledCount(upper) > 1 &&
    spreads(upper, lower) &&
    filledColumns(upper).some((column) => !textAt(lower, column)),

  /** The group is written above each of its columns. */
  repeatedGroups: ({ upper, named }) =>
    named > 1 && filledColumns(upper).some((column) => textAt(upper, column) === textAt(upper, column + 1)),

  /** After an empty corner, each label stands above two names or more. */
  spacedGroups({ upper, lower, named }) {
    const labels = filledColumns(upper);
    const hasRoom = (column: number): boolean => !textAt(upper, column + 1) && textAt(lower, column + 1) !== '';
    return named > 1 && labels.length > 1 && labels[0] !== 0 && labels.every(hasRoom);
  },
} satisfies Record<string, (site: Site) => boolean>;

export function areOneHeader(upper: Row, lower: Row, body: Row[]): boolean {
  const columns = columnKinds(body, lower.cells.length);
  const isPeriod = (column: number): boolean =>
    columns[column] !== 'date' && (kindsOf(lower)[column] === 'date' || /^(19|20)\d\d$/.test(textAt(lower, column)));
  const data = filledColumns(lower).filter((column) => isTyped(kindsOf(lower)[column]));
  const likeTheBody =
    hasData(lower) &&
    body[0] !== undefined &&
    data.some((column) => /^(19|20)\d\d$/.test(textAt(body[0] as Row, column)));
  if (!data.every(isPeriod) || likeTheBody || textAt(upper, 0).endsWith(':')) return false;
  const site = { upper, lower, named: namedColumns(lower, columns).length + data.length };
  if (site.named === 0 && columns.some(isTyped) && fitsColumns(lower, columns)) return false;
  return Object.values(GROUP_RULES).some((rule) => rule(site));
}

/** Such as ",mm,°C". With nothing in the first cell, any short words above several columns of numbers are units. */
export function isUnitsRow(row: Row, columns: CellKind[]): boolean {
  const named = namedColumns(row, columns);
  if (named.length === 0 || hasData(row)) return false;
  const label = textAt(row, 0);
  const saysSo = /^(units?|einheit|unité|unidad|unità|eenheid)\W*$/iu.test(label);
  const texts = filledColumns(row)
    .filter((column) => kindsOf(row)[column] === 'text')
    .map((column) => textAt(row, column));
  if (saysSo || texts.every(isUnit))
    return saysSo || named.length > 1 || label === '' || named.includes(0) || /^[[(]/.test(label);
  const others = texts.length - named.length;
  if (others > 0 || texts.some((text) => text.length > 16)) return false;
  return label === '' ? named.length > 1 : texts.filter(isUnit).length * 2 > texts.length;
}

/** Dashes under each name. A single dash stands for no value. */
export function isRuler(row: Row): boolean {
  const texts = filledTexts(row);
  return texts.length > 1 && texts.every((text) => /^:?[-=]+:?$/.test(text)) && texts.some((text) => text.length > 2);
}

/** Each name after its group's, with a space between. */
export function joinRows(upper: Row, lower: Row): Row {
  const width = Math.max(upper.cells.length, lower.cells.length);
  const merged = new Set(upper.spans?.flatMap(([first, last]) => range(first + 1, Math.min(last, width))));
  let group = '';
  const cells = Array.from({ length: width }, (_, column) => {
    const [own, name] = [textAt(upper, column), textAt(lower, column)];
    const goesOn = merged.size > 0 ? merged.has(column) : name !== '' && textAt(lower, column - 1) !== '';
    group = own || (goesOn ? group : '');
    return group === name ? name : `${group} ${name}`.trim();
  });
  return { ...upper, cells, spans: undefined };
}

/** A label with nothing beside it stands above two names. */
function spreads(upper: Row, lower: Row): boolean {
  return filledColumns(upper).some(
    (column) => !textAt(upper, column + 1) && textAt(lower, column) && textAt(lower, column + 1),
  );
}

function range(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
}
