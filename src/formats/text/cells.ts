/** The text of some columns, for a survey to ask about. */

import type { DuckDBListValue, DuckDBValue } from '@duckdb/node-api';
import { quoteText } from '../../common/sql.ts';
import type { Workspace } from '../../relations/relation.ts';
import { scanParquet } from '../../relations/scan.ts';
import type { Session } from '../../relations/session.ts';
import { scratchPath } from './files.ts';

/** What a check calls the text that it tests. */
export const VALUE = 'cell_text';

export interface ColumnCheck {
  index: number;
  fits: string;
}

export interface TextCells {
  session: Session;
  /** For each column, its values in the first rows, cut to a length. */
  sample(rows: number, length: number): Promise<string[][]>;
  /** For each check, a few values that fail it. The first call also says whether a row is wholly null. */
  findMisfits(checks: ColumnCheck[], isFirst: boolean): Promise<{ misfits: string[][]; hasBlankRows: boolean }>;
  /** A table with a row for each cell of these columns: its `place` among all, and its text. */
  stackedSql(indexes: number[]): string;
}

/** The checks of 2,000 columns in one query took over 900 MB, however few the rows. */
const CHECKS_PER_PASS = 200;

function isText(value: DuckDBValue | undefined): value is string {
  return typeof value === 'string';
}

function textsOf(list: DuckDBValue | undefined): string[] {
  return (list as DuckDBListValue | undefined)?.items.filter(isText) ?? [];
}

/** The extremes are the values most likely to settle the column in one more pass. */
function witnessesSql(value: string): string {
  const places = `strlen(${value}) - nullif(strpos(${value}, '.'), 0)`;
  return `[any_value(${value}), min(${value}), max(${value}), arg_max(${value}, strlen(${value})), arg_max(${value}, ${places})]`;
}

/** One constant is planned far sooner than thousands. */
function listSql(numbers: number[]): string {
  return `'[${numbers.join()}]'::INTEGER[]`;
}

function stack(from: string, texts: string[], places: number[]): string {
  return `(SELECT unnest([${texts.join(', ')}]) AS ${VALUE}, unnest(${listSql(places)}) AS place FROM ${from})`;
}

/** Each question reads the table again. `texts` are SQL over `from`. */
export function cellsInPlace(session: Session, from: string, texts: string[], blankSql: string): TextCells {
  return {
    session,
    async sample(count, length) {
      const rows = await session.rows(
        `SELECT ${texts.map((sql) => `left(${sql}, ${length})`).join(', ')} FROM ${from} LIMIT ${count}`,
      );
      return texts.map((_, index) => rows.map((row) => row[index]).filter(isText));
    },
    async findMisfits(checks, isFirst) {
      const misfits: string[][] = [];
      let hasBlankRows = false;
      // The first pass runs even with no check, because it is also what finds a broken row.
      for (let first = 0; first === 0 || first < checks.length; first += CHECKS_PER_PASS) {
        const some = checks.slice(first, first + CHECKS_PER_PASS);
        const values = some.map(({ index }) => `, ${texts[index]} AS v${index}`);
        const failing = some.map(
          ({ index, fits }) =>
            `, CASE WHEN ${fits.replaceAll(VALUE, `v${index}`)} THEN NULL ELSE v${index} END AS m${index}`,
        );
        const [[blank, ...lists] = []] = await session.rows(`
          SELECT bool_or(blank) ${some.map(({ index }) => `, ${witnessesSql(`m${index}`)}`).join('')}
          FROM (SELECT blank ${failing.join('')}
            FROM (SELECT ${isFirst && first === 0 ? blankSql : 'false'} AS blank ${values.join('')} FROM ${from}))`);
        hasBlankRows ||= blank === true;
        misfits.push(...lists.map(textsOf));
      }
      return { misfits, hasBlankRows };
    },
    stackedSql: (indexes) =>
      stack(
        from,
        indexes.map((index) => texts[index] as string),
        indexes,
      ),
  };
}

/**
 * DuckDB takes milliseconds to plan for each column, however few the rows. So a wide and short table is written once as
 * a single column, in which columns with the same check share it.
 */
export async function stackedCells(
  workspace: Workspace,
  from: string,
  texts: string[],
  blankSql: string,
): Promise<TextCells> {
  const { session } = workspace;
  const path = scratchPath(workspace);
  // A blank row shows as a value in one more column.
  const all = [...texts, `CASE WHEN ${blankSql} THEN '' END`];
  await session.run(`COPY ${stack(from, all, [...all.keys()])} TO ${quoteText(path)} (FORMAT parquet)`);
  const table = scanParquet([path]);
  return {
    session,
    async sample(count, length) {
      const values = all.map((): string[] => []);
      const rows = await session.rows(
        `SELECT place, left(${VALUE}, ${length}) FROM ${table} LIMIT ${count * all.length}`,
      );
      for (const [place, text] of rows) if (isText(text)) values[Number(place)]?.push(text);
      return values.slice(0, -1);
    },
    async findMisfits(checks) {
      const tests = [...new Set(checks.map(({ fits }) => fits)), 'false'];
      const testOf = new Map(checks.map(({ index, fits }) => [index, tests.indexOf(fits)])).set(
        texts.length,
        tests.length - 1,
      );
      const found = new Map<number, string[]>();
      for (let first = 0; first < tests.length; first += CHECKS_PER_PASS) {
        const cases = tests
          .slice(first, first + CHECKS_PER_PASS)
          .map((fits, index) => `WHEN test = ${first + index} THEN ${fits}`);
        const rows = await session.rows(`
          SELECT place, ${witnessesSql(VALUE)}
          FROM (SELECT *, (${listSql(all.map((_, index) => testOf.get(index) ?? -1))})[place + 1] AS test FROM ${table})
          WHERE ${VALUE} IS NOT NULL AND (CASE ${cases.join(' ')} ELSE true END) IS NOT TRUE GROUP BY place`);
        for (const [place, list] of rows) found.set(Number(place), textsOf(list));
      }
      return { misfits: checks.map(({ index }) => found.get(index) ?? []), hasBlankRows: found.has(texts.length) };
    },
    stackedSql: (indexes) => `(FROM ${table} WHERE place IN (SELECT unnest(${listSql(indexes)})))`,
  };
}
