/** Whether a table's first row holds names or data. */

import { nameKey } from '../../schema/names.ts';
import { type CellKind, columnKinds, hasData, isTyped, kindsOf, SAMPLE_ROWS } from './kinds.ts';
import { filledColumns, filledTexts, hasTwins, type Row, textAt } from './row.ts';
import { hasColumnWord } from './words.ts';

export type FirstRowVerdict = 'names' | 'data' | 'unclear';

/** What the dataset that the file is added to tells of its header. */
export interface Precedent {
  names?: string[] | undefined;
  hadNoHeader?: boolean;
}

interface Site extends Precedent {
  first: Row;
  body: Row[];
  columns: CellKind[];
}

const VALUE_SHAPES = [
  /^[^\s@]+@[^\s@]+\.\w+$/,
  /^https?:\/\//i,
  /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i,
  /^\d{1,3}(\.\d{1,3}){3}$/,
  /^[\p{L}#]{0,6}[-_/ ]?\d[\d\p{Lu}/_ -]*\d\d\p{Lu}?$/u,
];

/** In order: the first that has a verdict decides. */
export const FIRST_ROW_RULES = {
  datasetsNames({ first, names }) {
    const keys = new Set(names?.map(nameKey));
    const texts = filledTexts(first);
    return texts.filter((text) => keys.has(nameKey(text))).length * 2 >= Math.max(1, texts.length)
      ? 'names'
      : undefined;
  },

  /** Text above numbers or dates, or dates and percentiles above plain numbers. */
  unlikeItsColumn({ first, columns }) {
    const unlike = kindsOf(first).some((kind, column) =>
      kind === 'text'
        ? isTyped(columns[column])
        : columns[column] === 'number' && (kind === 'date' || kind === 'amount'),
    );
    return unlike ? 'names' : undefined;
  },

  likeTheLastFile: ({ hadNoHeader }) => (hadNoHeader ? 'data' : undefined),

  /** Such as country,2019,2020. */
  years({ first, body }) {
    const years = numbersOf(first);
    if (years.length === 0 || hasTwins(years) || !years.every((text) => /^(19|20)\d\d$/.test(text))) return undefined;
    if (isLabelled(first, body)) return 'names';
    const columns = filledColumns(first).filter((column) => isTyped(kindsOf(first)[column]));
    const below = body.flatMap((row) => columns.map((column) => textAt(row, column))).filter(Boolean);
    const yearsBelow = below.filter((text) => /^[12]\d{3}$/.test(text)).length;
    if (yearsBelow === 0 || (years.length > 1 && yearsBelow < below.length)) return 'names';
    return yearsBelow === below.length ? 'data' : 'unclear';
  },

  /** Such as store,1,2,3 or size,36,38,40. */
  numberedColumns({ first, body }) {
    const numbers = numbersOf(first).map(Number);
    const steps = stepsOf(first);
    if (body.length === 0 || steps.length === 0 || !steps.every((step) => step > 0)) return undefined;
    if (isLabelled(first, body)) return 'names';
    const counts = steps.every((step) => step === 1) && (numbers[0] === 0 || numbers[0] === 1);
    const isEven = (some: number[]): boolean => some.length > 1 && new Set(some).size === 1 && some[0] !== 0;
    if (!isEven(steps) || !(counts || steps.length > 2)) return undefined;
    const doubt = body.some((row) => isEven(stepsOf(row))) ? undefined : 'unclear';
    if (isTyped(kindsOf(first)[0])) return numbers[0] === 0 && counts ? doubt : undefined;
    const last = numbers.at(-1) ?? 0;
    const isForeign = (text: string): boolean => !/^\d+$/.test(text) || Number(text) > 5 * last;
    return body.flatMap(numbersOf).every(isForeign) ? 'names' : doubt;
  },

  dataAboveData: ({ first, body, columns }) =>
    hasData(first) && (body.length === 0 || columns.some(isTyped)) ? 'data' : undefined,

  /** Such as NULL, where the rows below have numbers. */
  nullAboveData({ first, columns }) {
    const isNull = (column: number): boolean => isTyped(columns[column]) && kindsOf(first)[column] === 'none';
    return columns.length > 1 && filledColumns(first).some(isNull) && !hasColumnWord(first) ? 'data' : undefined;
  },

  /** An address, a link or a code above others of its kind. */
  shapeOfItsColumn({ first, body }) {
    const shared = filledColumns(first).some((column) => {
      const below = body.map((row) => textAt(row, column)).filter(Boolean);
      const isShaped = (shape: RegExp, text: string): boolean => text.length < 300 && shape.test(text);
      const shape = VALUE_SHAPES.find((candidate) => isShaped(candidate, textAt(first, column)));
      return shape && below.length > 0 && below.every((text) => isShaped(shape, text));
    });
    return shared ? 'data' : undefined;
  },

  /** A name seldom comes again in its own column. */
  valueRecurs({ first, body }) {
    const filled = filledColumns(first);
    const others = body.filter((row) => filled.some((column) => textAt(row, column) !== textAt(first, column)));
    const recurring = filled.filter((column) => others.some((row) => textAt(row, column) === textAt(first, column)));
    if (recurring.length === 0 || hasColumnWord(first)) return undefined;
    return recurring.length > 1 ? 'data' : 'unclear';
  },

  /** A missing name and a missing number look the same. The first column often has no name. */
  gapAboveData({ first, columns }) {
    const isGap = (kind: CellKind, column: number): boolean => column > 0 && isTyped(kind) && !textAt(first, column);
    return columns.some(isGap) && filledColumns(first).length > 1 && !hasColumnWord(first) ? 'unclear' : undefined;
  },
} satisfies Record<string, (site: Site) => FirstRowVerdict | undefined>;

export function judgeFirstRow(first: Row, below: Row[], precedent: Precedent = {}): FirstRowVerdict {
  const body = below.slice(0, SAMPLE_ROWS);
  const site = { first, body, columns: columnKinds(body, first.cells.length), ...precedent };
  for (const rule of Object.values(FIRST_ROW_RULES)) {
    const verdict = rule(site);
    if (verdict) return verdict;
  }
  return 'names';
}

function numbersOf(row: Row): string[] {
  return kindsOf(row).flatMap((kind, column) => (isTyped(kind) ? textAt(row, column) : []));
}

function stepsOf(row: Row): number[] {
  const numbers = numbersOf(row).map(Number);
  return numbers.slice(1).map((number, index) => number - (numbers[index] as number));
}

/** Its first cell is a column's name or an empty corner, unlike those below. */
function isLabelled(first: Row, body: Row[]): boolean {
  if (body.length === 0) return false;
  if (hasColumnWord(first)) return !body.some(hasColumnWord);
  const labels = body.map((row) => textAt(row, 0));
  return /^(\p{Ll}|$)/u.test(textAt(first, 0)) && labels.every((label) => /^\p{Lu}/u.test(label));
}
