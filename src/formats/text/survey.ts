import { type TextCells, VALUE } from './cells.ts';
import { withDottedCodes } from './codes.ts';
import { columnReading } from './column-reading.ts';
import { type ColumnContext, keptAsText, type Locale, type Reading } from './reading.ts';
import type { WantedType } from './target.ts';

export type TextColumn = Omit<ColumnContext, 'neighbours'>;

export interface Survey {
  readings: Reading[];
  /** Whether any row is wholly null. */
  hasBlankRows: boolean;
  /** The conventions that the columns show. */
  locale: Locale;
}

/** Makes the error for a value that its column's target cannot take. */
export type MisfitReport = (column: number, value: string, target: WantedType) => Promise<Error>;

const SAMPLE = { rows: 500, cells: 20_000, cellLength: 500 };
/** Each pass makes a column's reading more general, and few steps lead from nothing to text. */
const MAX_PASSES = 40;

/**
 * Decides how to read each column, from every row. A sample suggests a reading, DuckDB checks all the rows against
 * it and hands back a few that do not fit, and those join the sample. A tidy file takes one pass.
 */
export async function surveyColumns(cells: TextCells, columns: TextColumn[], report: MisfitReport): Promise<Survey> {
  const seen = await sampleValues(cells, columns.length);
  const readings: Reading[] = [];
  const verified = new Map<number, string | undefined>();
  let neighbours: Locale = {};
  let hasBlankRows: boolean | undefined;

  async function choose(index: number): Promise<void> {
    const column = columns[index] as TextColumn;
    const values = [...(seen[index] ?? [])];
    const reading = columnReading(values, { ...column, neighbours });
    if ('misfit' in reading) throw await report(index, values[reading.misfit] ?? '', column.target as WantedType);
    readings[index] = reading;
  }

  const checkOf = (index: number): string | undefined => readings[index]?.fits?.(VALUE);

  async function settle(): Promise<void> {
    for (const index of columns.keys()) await choose(index);
    const failures = new Map<number, number>();
    for (;;) {
      const open = [...columns.keys()].filter((index) => checkOf(index) !== verified.get(index) && checkOf(index));
      if (open.length === 0 && hasBlankRows !== undefined) return;
      const checks = open.map((index) => ({ index, fits: checkOf(index) ?? '' }));
      const found = await cells.findMisfits(checks, hasBlankRows === undefined);
      hasBlankRows ??= found.hasBlankRows;
      for (const [position, { index, fits }] of checks.entries()) {
        const misfits = found.misfits[position] ?? [];
        if (misfits.length === 0) {
          verified.set(index, fits);
          continue;
        }
        for (const value of misfits) seen[index]?.add(value);
        await choose(index);
        const passes = (failures.get(index) ?? 0) + 1;
        failures.set(index, passes);
        if (checkOf(index) === fits || passes >= MAX_PASSES) await giveUp(index, misfits[0] ?? '');
      }
    }
  }

  async function giveUp(index: number, value: string): Promise<void> {
    const { name, target } = columns[index] as TextColumn;
    if (target) throw await report(index, value, target);
    columns[index] = { ...(columns[index] as TextColumn), target: { type: { kind: 'varchar' }, forced: true } };
    readings[index] = keptAsText(`Column "${name}" was kept as text: its values have no one type.`);
  }

  await settle();
  neighbours = sharedLocale(readings);
  if (neighbours.date_order || neighbours.decimal_separator) {
    const kept = readings.map((reading) => (reading.fits ? undefined : reading));
    await settle();
    for (const [index, reading] of kept.entries()) if (reading) readings[index] = reading;
  }
  const ambiguous = readings.find(({ ambiguity }) => ambiguity);
  if (ambiguous) throw ambiguous.ambiguity;
  return {
    readings: await withDottedCodes(cells, columns, readings),
    hasBlankRows: hasBlankRows === true,
    locale: neighbours,
  };
}

/** The conventions on which all the columns that show one agree. */
function sharedLocale(readings: Reading[]): Locale {
  const agreed = <Key extends keyof Locale>(key: Key): Locale[Key] => {
    const shown = new Set(readings.map(({ shows }) => shows?.[key]).filter(Boolean));
    return shown.size === 1 ? [...shown][0] : undefined;
  };
  return { date_order: agreed('date_order'), decimal_separator: agreed('decimal_separator') };
}

async function sampleValues(cells: TextCells, width: number): Promise<Set<string>[]> {
  // Long values are left to the check, which brings back only a few.
  const sample = await cells.sample(Math.min(SAMPLE.rows, Math.ceil(SAMPLE.cells / width)), SAMPLE.cellLength);
  return sample.map((values) => new Set(values.filter((value) => value.length < SAMPLE.cellLength)));
}
