/** The one SELECT in which the guard judges an edit's expressions, and an engine evaluates them. */
import { CisternError } from '../../common/errors.ts';
import { EXACT_NUMBER } from '../../common/json.ts';
import { nameInSql, quoteName } from '../../common/sql.ts';
import { checkSqlSize } from '../../guard/size.ts';
import { scanSql, syntaxOf } from '../../guard/tokens.ts';
import type { Expression } from '../../registry/steps.ts';
import { notOneValue } from '../../relations/limits.ts';
import { nameKey, uniqueNames } from '../../schema/names.ts';
import type { Column } from '../../schema/types.ts';

/** A caller's SQL, and the argument that it came in. */
export interface Fragment {
  label: string;
  sql: string;
}

export interface RowSearch {
  /** What the dataset is called in the SQL. */
  name: string;
  where?: Fragment;
  values: Fragment[];
}

export interface EditQuery {
  sql: string;
  /** Words an error of the whole query for the argument that caused it. */
  explain(error: unknown): unknown;
}

export function expressionSql(value: Expression): string {
  if (value === null) return 'NULL';
  return typeof value === 'object' ? value[EXACT_NUMBER] : String(value);
}

export function conditionIn(label: string, sql: string): Fragment {
  // Spaces take the place of a leading WHERE, so that an error still points at the right column.
  return { label, sql: sql.replace(/^(\s*)where(?=[\s("])/i, '$1     ') };
}

export function namesIn(sql: string): Set<string> {
  return new Set(
    scanSql(sql).tokens.flatMap(({ kind, value }) => (kind === 'word' || kind === 'name' ? nameKey(value) : [])),
  );
}

/** The columns that the expressions can see: those that they name, or all, if they can reach others. Never none. */
export function columnsSeen<Named extends Column>({ name, where, values }: RowSearch, columns: Named[]): Named[] {
  const sql = [...values, ...(where ? [where] : [])].map((fragment) => fragment.sql).join('\n');
  const { tokens } = scanSql(sql);
  const table = name.split('.').at(-1);
  const seesAll = tokens.some((token, at) => {
    const [before, word, after] = [tokens[at - 1], token, tokens[at + 1]].map(syntaxOf);
    const isWholeRow = token.kind !== 'string' && nameKey(token.value) === table && after !== '.';
    return (
      isWholeRow ||
      word === 'columns' ||
      word === '#' ||
      (word === '*' && before === '.') ||
      (word === 'u' && after === '&')
    );
  });
  const names = namesIn(sql);
  const named = columns.filter((column) => seesAll || names.has(nameKey(column.name)));
  return named.length > 0 ? named : columns.slice(0, 1);
}

/** Selects `keys` and then the values, from the rows that match. With `others`, it selects from the rest. */
export function editQuery({ name, where, values }: RowSearch, keys: Column[], others = false): EditQuery {
  const { names: aliases } = uniqueNames([...keys.map((key) => key.name), ...values.map((_, at) => `new value ${at}`)]);
  const table = name.split('.').map(quoteName);
  // Without its table, the guard would take a column such as `current_user` for the function.
  let sql = `SELECT ${keys.map((key) => `${table.at(-1)}.${quoteName(key.name)}`).join(', ')}`;
  const firstLines: [number, string][] = [];
  const append = (before: string, fragment: Fragment, after: string): void => {
    checkFragment(fragment);
    firstLines.push([sql.split(/\r\n|\r|\n/).length + 1, fragment.label]);
    sql += `${before}(\n${fragment.sql}\n)${after}`;
  };
  for (const [at, value] of values.entries()) append(', ', value, ` AS ${quoteName(aliases[keys.length + at] ?? '')}`);
  sql += ` FROM ${table.join('.')}`;
  if (where) append(' WHERE ', where, others ? ' IS DISTINCT FROM true' : '');

  const explain = (error: unknown): unknown => {
    if (!(error instanceof CisternError) || error.code !== 'sql_error') return error;
    const message = error.message.replace(/ at line (\d+)/, (_, line) => {
      const [first = 1, label] = firstLines.findLast(([start]) => start <= Number(line)) ?? firstLines[0] ?? [];
      return ` in ${label} at line ${Math.max(1, line - first + 1)}`;
    });
    const isBare = values.some((value) => !/['"(]/.test(value.sql) && /\p{L}/u.test(value.sql));
    const quoting = isBare ? ` A string here is SQL, so text needs single quotes: {"city": "'Oslo'"}.` : '';
    if (!/QUALIFY|GROUP BY|HAVING/.test(error.hint)) return new CisternError(error.code, message, error.hint + quoting);
    return new CisternError(
      error.code,
      message,
      `Put it in a subquery, as in (SELECT sum(x) FROM ${nameInSql(name)}).`,
    );
  };
  return { sql, explain };
}

/** The guard judges the whole query. This keeps a fragment from becoming any other part of it. */
function checkFragment({ label, sql }: Fragment): void {
  if (sql.trim() === '') {
    throw new CisternError(
      'sql_refused',
      `${label} is empty.`,
      "It is SQL. Write true for every row, and '' for empty text.",
    );
  }
  checkSqlSize(sql);
  const { tokens } = scanSql(`${sql}\n)`);
  let depth = 1;
  const closing = tokens.find((token) => {
    if (syntaxOf(token) === '(') depth += 1;
    if (syntaxOf(token) === ')') depth -= 1;
    return depth === 0;
  });
  if (closing?.start !== sql.length + 1) {
    const hint =
      "Pass one expression, as in status = 'void' AND amount < 10. Inside text, write a quote twice: 'it''s'.";
    throw new CisternError('sql_refused', `The brackets or quotes of ${label} do not match.`, hint);
  }
  const words = tokens.map(syntaxOf);
  if (!words.includes('from') && words.some((word, at) => /^un(nest|list)$/.test(word) && words[at + 1] === '('))
    throw notOneValue();
}
