/** A dataset has no row ids, so rows are named by the values that a preview shows. */
import { isShortened, literalOf, quoteName, quoteText, shownStart } from './literals.ts';

/** A preview cuts a longer name. */
const LONGEST_NAME = 1000;
const MOST_KEY_CANDIDATES = 4;
const ID_NAME = /(^|[\W_])(id|key|uuid)$/i;
const CAMEL_ID_NAME = /[a-z]I[dD]$/;

/** On DuckDB these are refused as the session's, even in quotes, unless a table comes first. */
const SESSION_WORD = /^(current_(catalog|role|schema|user)|session_user)$/i;

export interface ShownColumn {
  name: string;
  type: string;
}

/** Some rows of a dataset's preview. */
export interface Picked {
  dataset: string;
  columns: ShownColumn[];
  rows: unknown[][];
  hasMoreColumns?: boolean;
}

export interface RowCondition {
  sql: string;
  /** Columns in which the rows that match may differ from those that were picked. */
  uncompared: string[];
}

export function hasWholeName({ name }: ShownColumn): boolean {
  return name.length < LONGEST_NAME || !name.endsWith('…');
}

export function columnSql(dataset: string, name: string): string {
  const table = SESSION_WORD.test(name) ? `${quoteName(dataset.split('.').at(-1) ?? '')}.` : '';
  return table + quoteName(name);
}

/** The columns that would name the rows well if they were unique, the best first. */
export function keyCandidates({ columns, rows }: Picked): ShownColumn[] {
  const isId = ({ name }: ShownColumn): boolean => ID_NAME.test(name) || CAMEL_ID_NAME.test(name);
  const suits = (column: ShownColumn, at: number): boolean => {
    // An amount may be unique by chance, and belong to another row after a refresh.
    const isLabel = /^(integer|bigint|decimal\(\d+,0\))$/.test(column.type)
      ? at === 0 || isId(column)
      : /^(varchar|uuid|date|timestamp.*)$/.test(column.type);
    return isLabel && hasWholeName(column) && rows.every((row) => row[at] !== null && literalOf(row[at], column.type));
  };
  return columns
    .filter(suits)
    .toSorted((a, b) => Number(isId(b)) - Number(isId(a)))
    .slice(0, MOST_KEY_CANDIDATES);
}

/** Names the rows by a unique column. With `edited`, that cell must also still hold its value. */
export function conditionByKey(
  { dataset, columns, rows }: Picked,
  key: ShownColumn,
  edited?: ShownColumn,
): RowCondition {
  const values = rows.map((row) => literalOf(row[columns.indexOf(key)], key.type));
  const tests = [
    `${columnSql(dataset, key.name)} ${values.length > 1 ? `IN (${values.join(', ')})` : `= ${values[0]}`}`,
  ];
  if (edited && edited !== key) {
    const old = testOf(dataset, edited, rows[0]?.[columns.indexOf(edited)]);
    if (old.exact) tests.push(old.sql);
  }
  return { sql: tests.join(' AND '), uncompared: [] };
}

export function conditionByValues({ dataset, columns, rows }: Picked): RowCondition {
  const uncompared = new Set<string>();
  const rowSql = (row: unknown[]): string =>
    columns
      .flatMap((column, at) => {
        const test = hasWholeName(column) ? testOf(dataset, column, row[at]) : undefined;
        if (!test?.exact) uncompared.add(column.name);
        return test?.sql ?? [];
      })
      .join(' AND ') || 'true';
  const each = [...new Set(rows.map(rowSql))];
  return { sql: each.map((sql) => (each.length > 1 ? `(${sql})` : sql)).join(' OR '), uncompared: [...uncompared] };
}

/** A test that `value` passes. Unless it is `exact`, others do too. */
function testOf(dataset: string, { name, type }: ShownColumn, value: unknown): { sql: string; exact: boolean } {
  const column = columnSql(dataset, name);
  if (value === null) return { sql: `${column} IS NULL`, exact: true };
  // In Trino NaN does not equal itself, and each engine has its own name for the function that finds it.
  if (value === 'NaN' && (type === 'double' || type === 'real'))
    return { sql: `lower(CAST(${column} AS varchar)) LIKE '%nan'`, exact: true };
  if (type === 'varchar' && isShortened(value))
    return { sql: `starts_with(${column}, ${quoteText(shownStart(value))})`, exact: false };
  const literal = literalOf(value, type);
  return literal ? { sql: `${column} = ${literal}`, exact: true } : { sql: `${column} IS NOT NULL`, exact: false };
}
