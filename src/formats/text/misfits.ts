/** Checks every row of some columns against their readings, and brings back a few values that do not fit. */

import type { DuckDBListValue, DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../../relations/session.ts';

/** What a check calls the text that it tests. */
export const VALUE = 'cell_text';

export interface ColumnCheck {
  sql: string;
  fits: string;
}

interface Misfits {
  hasBlankRows: boolean;
  misfits: string[][];
}

/** DuckDB takes some milliseconds to plan each check, however few the rows. So many columns share theirs. */
const MOST_SIDE_BY_SIDE = 60;
/** The 2,000 checks of one query took over 900 MB. */
const CHECKS_PER_QUERY = 200;

export function isText(value: DuckDBValue | undefined): value is string {
  return typeof value === 'string';
}

/** A table with a row for each cell: its `place` among these columns, and its text. */
export function stackedSql(from: string, columns: string[]): string {
  return `(SELECT unnest([${columns.join(', ')}]) AS ${VALUE}, unnest(range(${columns.length})) AS place FROM ${from})`;
}

export function findMisfits(session: Session, from: string, checks: ColumnCheck[], blankSql: string): Promise<Misfits> {
  return (checks.length > MOST_SIDE_BY_SIDE ? stacked : sideBySide)(session, from, checks, blankSql);
}

/** The extremes are the values most likely to settle the column in one more pass. */
function witnessesSql(value: string): string {
  const places = `strlen(${value}) - nullif(strpos(${value}, '.'), 0)`;
  return `[any_value(${value}), min(${value}), max(${value}), arg_max(${value}, strlen(${value})), arg_max(${value}, ${places})]`;
}

function textsOf(list: DuckDBValue | undefined): string[] {
  return (list as DuckDBListValue | undefined)?.items.filter(isText) ?? [];
}

async function sideBySide(session: Session, from: string, checks: ColumnCheck[], blankSql: string): Promise<Misfits> {
  const texts = checks.map(({ sql }, index) => `, ${sql} AS v${index}`);
  const misfits = checks.map(
    ({ fits }, index) => `, CASE WHEN ${fits.replaceAll(VALUE, `v${index}`)} THEN NULL ELSE v${index} END AS m${index}`,
  );
  const [[blank, ...lists] = []] = await session.rows(`
    SELECT bool_or(blank) ${checks.map((_, index) => `, ${witnessesSql(`m${index}`)}`).join('')}
    FROM (SELECT blank ${misfits.join('')} FROM (SELECT ${blankSql} AS blank ${texts.join('')} FROM ${from}))`);
  return { hasBlankRows: blank === true, misfits: lists.map(textsOf) };
}

async function stacked(session: Session, from: string, checks: ColumnCheck[], blankSql: string): Promise<Misfits> {
  const kinds = [...new Set(checks.map(({ fits }) => fits))];
  const misfits = new Map<ColumnCheck | undefined, string[]>();
  for (let first = 0; first < kinds.length; first += CHECKS_PER_QUERY) {
    const tests = kinds.slice(first, first + CHECKS_PER_QUERY);
    const some = tests.map((fits) => checks.filter((check) => check.fits === fits));
    let end = 0;
    const cases = some.map((alike, index) => {
      end += alike.length;
      return `WHEN place < ${end} THEN ${tests[index]}`;
    });
    // A blank row shows as a misfit of one more column.
    const columns = [...some.flat().map(({ sql }) => sql), `CASE WHEN ${blankSql} THEN '' END`];
    const rows = await session.rows(`
      SELECT place, ${witnessesSql(VALUE)} FROM ${stackedSql(from, columns)}
      WHERE ${VALUE} IS NOT NULL AND (CASE ${cases.join(' ')} END) IS NOT TRUE GROUP BY place`);
    const placed = some.flat();
    for (const [place, list] of rows) misfits.set(placed[Number(place)], textsOf(list));
  }
  return { hasBlankRows: misfits.has(undefined), misfits: checks.map((check) => misfits.get(check) ?? []) };
}
