import { CisternError, messageOf } from '../../common/errors.ts';
import { shorten } from '../../common/text.ts';
import type { Relation, Workspace } from '../../relations/relation.ts';
import { uniqueNames } from '../../schema/names.ts';
import type { ImportOptions } from '../options.ts';
import { readEdge } from '../text/files.ts';
import type { ReadHints } from '../text/hints.ts';
import { type Reading, withoutNullValues } from '../text/reading.ts';
import { type MisfitReport, surveyColumns } from '../text/survey.ts';
import { misfitError, targetsFor } from '../text/target.ts';
import { misleadsDuckdb } from './hazards.ts';
import { BLANK_ROWS, type CsvLayout, findLayout } from './layout.ts';
import { lineOfValue, mendedTable, type TextTable, tableAsWritten } from './table.ts';

const TOTALS_ROW = /^[\s",;|]*((grand |sub)?totals?|sum|summe|gesamt):?"?\s*[,;|\t]/i;

/** Names a line of the file in a message. */
type PlaceOf = (line: number) => Promise<string>;

/** Reads delimited text in any of the ways that people save it. */
export async function readUtf8Csv(
  workspace: Workspace,
  path: string,
  hints: ReadHints,
  placeOf: PlaceOf = async (line) => `Line ${line}`,
): Promise<Relation> {
  const options = hints.options ?? {};
  const layout = await findLayout(path, options);
  const tail = (await readEdge(path, 'end', 2 ** 14)).toString('utf8');
  const warnings = [...layout.warnings, ...totalsWarning(tail, options)];

  const typed = async (table: TextTable): Promise<Relation> => {
    const relation = await typeTable(workspace, path, layout, table.from, hints, placeOf);
    return { ...relation, warnings: [...new Set([...warnings, ...table.warnings, ...relation.warnings])] };
  };
  const endsInNulls = layout.width === 1 && /(\r\n|\r(?!\n)|\n)\s*[\r\n]$/.test(tail.slice(-64));
  if (!options.skip_footer && !layout.fenced && !endsInNulls && !(await misleadsDuckdb(path, layout))) {
    try {
      return await typed(await tableAsWritten(workspace, path, layout));
    } catch (error) {
      if (error instanceof CisternError || !/\bCSV\b/.test(messageOf(error))) throw error;
    }
  }
  return typed(await mendedTable(workspace, path, layout, options));
}

async function typeTable(
  { session }: Workspace,
  path: string,
  layout: CsvLayout,
  from: string,
  hints: ReadHints,
  placeOf: PlaceOf,
): Promise<Relation> {
  const { date_order, decimal_separator, null_values } = hints.options ?? {};
  const { names, warnings } = columnNames(layout, hints);
  const targets = targetsFor(names, hints);
  const columns = names.map((name, index) => ({
    name,
    target: targets[index],
    sql: textSql(index, layout, null_values),
    delimiter: layout.delimiter,
    date_order,
    decimal_separator,
    null_values,
  }));
  const report: MisfitReport = async (column, value, target) => {
    const line = await lineOfValue(path, layout, column, value);
    return misfitError(await placeOf(line), names[column] as string, JSON.stringify(shorten(value, 90)), target);
  };
  const blank = `coalesce(${names.map((_, index) => `c${index}`).join(', ')}) IS NULL`;
  const { readings, hasBlankRows } = await surveyColumns(session, from, columns, blank, report);

  // A delimiter at the end of every line makes a last column with no name and no values.
  const width =
    1 + readings.findLastIndex(({ type }, index) => layout.header?.[index] !== '' || type.kind !== 'unknown');
  const kept = width > 0 ? columns.slice(0, width) : columns;
  const skipsBlanks = hasBlankRows && layout.width > 1;
  return {
    from: skipsBlanks ? `${from} WHERE NOT (${blank})` : from,
    columns: kept.map(({ name, sql }, index) => {
      const { type, cast } = readings[index] as Reading;
      return { name, type, sql: cast(sql) };
    }),
    warnings: [
      ...(kept.length < columns.length
        ? [
            ...columnNames({ ...layout, header: layout.header?.slice(0, width) }, hints).warnings,
            'Empty columns without a name at the end of each row were dropped.',
          ]
        : warnings),
      ...(skipsBlanks ? [BLANK_ROWS] : []),
      ...readings.flatMap((reading) => reading.warnings),
    ],
  };
}

function columnNames({ header, width }: CsvLayout, { existing }: ReadHints): { names: string[]; warnings: string[] } {
  if (!header) {
    if (existing?.length !== width) return { names: uniqueNames(Array(width).fill('')).names, warnings: [] };
    const warnings = ["The file has no column names, so its columns were taken in the dataset's order."];
    return { names: existing.map(({ name }) => name), warnings };
  }
  // A dataset made from another format may have a name with spaces around it.
  const known = new Set(existing?.map(({ name }) => name));
  const trimmed = header.map((name) => (known.has(name) ? name : name.trim()));
  const { names, warnings } = uniqueNames(trimmed);
  const changed = trimmed.some((name, index) => name !== header[index]);
  return { names, warnings: changed ? ['Spaces around column names were dropped.', ...warnings] : warnings };
}

function textSql(column: number, { spaced }: CsvLayout, nullValues: string[] = []): string {
  const text = spaced && column > 0 ? `nullif(regexp_replace(c${column}, '^ ', ''), '')` : `c${column}`;
  return withoutNullValues(text, nullValues);
}

function totalsWarning(tail: string, options: ImportOptions): string[] {
  const lines = tail.split(/[\r\n]+/).filter((line) => /[^\s,;|]/.test(line));
  const last = lines.length > 2 ? (lines.at(-1) ?? '') : '';
  if (options.skip_footer !== undefined || !TOTALS_ROW.test(last)) return [];
  return [
    `The last row ("${shorten(last, 40)}") looks like totals. It was kept, so sums count it too; ` +
      'options.skip_footer: 1 leaves it out.',
  ];
}
