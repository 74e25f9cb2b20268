/** Numbers and dates inside JSON strings. They stay text unless `types` asks, and are then read as CSV's are. */
import { quoteText } from '../../common/sql.ts';
import { listNames, shorten } from '../../common/text.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { type ColumnType, typeName } from '../../schema/types.ts';
import type { ImportOptions } from '../options.ts';
import { cellsInPlace } from '../text/cells.ts';
import { columnReading } from '../text/column-reading.ts';
import { isoKind, isTemporal } from '../text/iso.ts';
import { isNumber, isNumeric } from '../text/numbers.ts';
import { withoutNullValues } from '../text/reading.ts';
import { type MisfitReport, surveyColumns } from '../text/survey.ts';
import { holds, misfitError, type WantedType } from '../text/target.ts';
import { TextSample } from './text-sample.ts';
import type { Cell } from './values.ts';

/** A column or a field of strings, and the type that `types` could give it. */
export interface WrittenColumn {
  name: string;
  type: ColumnType;
  isNested: boolean;
}

const TYPES_SHOWN = 8;

/** The number or date type that these strings would have in CSV. Codes such as 01 have none. */
export function writtenType(cells: Cell[], isNested: boolean): ColumnType | undefined {
  const sample = new TextSample();
  for (const { value } of cells) {
    if (typeof value !== 'string') return undefined;
    sample.add(value);
    if (sample.isText) return undefined;
  }
  // Either convention will do to tell the type.
  const neighbours = { date_order: 'dmy', decimal_separator: '.' } as const;
  const reading = columnReading(sample.texts, { name: '', target: undefined, delimiter: ',', neighbours });
  if ('misfit' in reading || !(isNumeric(reading.type) || isTemporal(reading.type))) return undefined;
  // Inside lists and objects, only plain spellings are converted.
  const target = { type: reading.type, forced: true };
  return !isNested || sample.texts.every((text) => holds(target, text)) ? reading.type : undefined;
}

export function writtenWarnings(columns: WrittenColumn[]): string[] {
  if (columns.length === 0) return [];
  const flat = columns.filter(({ isNested }) => !isNested).slice(0, TYPES_SHOWN);
  const types = JSON.stringify(Object.fromEntries(flat.map(({ name, type }) => [name, typeName(type)])));
  const names = listNames(columns.map(({ name }) => name));
  return [
    `${columns.length === 1 ? 'Column' : 'Columns'} ${names}: numbers or dates in JSON strings were kept as text, ` +
      `and sort as text. To convert them, set \`types\`${flat.length > 0 ? `: ${types}` : " to the whole column's type"}.`,
  ];
}

/** Whether strings that `types` makes numbers or dates are written as people write them, and not as programs do. */
export function needsTextReading(cells: Cell[], target: WantedType, options: ImportOptions = {}): boolean {
  if (!target.forced || !(isNumeric(target.type) || isTemporal(target.type))) return false;
  const texts = cells.map(({ value }) => value).filter((value) => typeof value === 'string');
  if (texts.length === 0 || texts.length < cells.length) return false;
  if (options.decimal_separator === ',' || options.null_values) return true;
  return texts.some((text) => (isNumeric(target.type) ? !isNumber(text) : !isoKind(text)));
}

/** Gives the text columns that have a target that type. */
export async function readWritten(
  { session }: Workspace,
  relation: Relation,
  targets: (WantedType | undefined)[],
  options: ImportOptions = {},
): Promise<Relation> {
  const texts = relation.columns.flatMap(({ name, sql }, index) => {
    const target = targets[index];
    return target
      ? { ...options, name, index, target, delimiter: ',', sql: withoutNullValues(sql, options.null_values) }
      : [];
  });
  if (texts.length === 0) return relation;
  const report: MisfitReport = async (column, value, target) => {
    const { name = '', sql } = texts[column] ?? {};
    const [[row] = []] = await session.rows(
      `SELECT min(n) FROM (SELECT row_number() OVER () AS n, ${sql} AS v FROM ${relation.from})
       WHERE replace(v, chr(0), '') = ${quoteText(value.replaceAll('\0', ''))}`,
    );
    return misfitError(`Row ${row}`, name, JSON.stringify(shorten(value, 90)), target);
  };
  const cells = cellsInPlace(
    session,
    relation.from,
    texts.map(({ sql }) => sql),
    'false',
  );
  const { readings } = await surveyColumns(cells, [...texts], report);
  const columns = [...relation.columns];
  for (const [position, { name, index, sql }] of texts.entries()) {
    const reading = readings[position];
    if (reading) columns[index] = { name, type: reading.type, sql: reading.cast(sql) };
  }
  return { ...relation, columns, warnings: [...relation.warnings, ...readings.flatMap(({ warnings }) => warnings)] };
}
