import { CisternError } from '../common/errors.ts';
import { describePosition, scanSql, syntaxOf } from './tokens.ts';

export const MAX_SQL_LENGTH = 500_000;
export const MAX_SQL_NESTING = 128;

/** A NUL ends the text for native code, and half a surrogate pair is replaced on the way there. */
const UNSENDABLE = /[\0\p{Surrogate}]/u;

/** Refuses, in linear time, text that no parser should be given. */
export function checkSqlSize(sql: string): void {
  if (sql.length > MAX_SQL_LENGTH) {
    throw new CisternError(
      'limit_exceeded',
      `The SQL is ${sql.length} characters long; the limit is ${MAX_SQL_LENGTH}.`,
      'Store long lists of values with remember_dataset, and join to that dataset.',
    );
  }
  if (sql.trim() === '') throw new CisternError('sql_refused', 'The SQL is empty.', 'Send one SELECT statement.');
  const unsendable = UNSENDABLE.exec(sql);
  if (unsendable) {
    const what = unsendable[0] === '\0' ? 'a NUL character' : 'half of a Unicode surrogate pair';
    throw new CisternError(
      'sql_refused',
      `The SQL holds ${what} at ${describePosition(sql, unsendable.index)}.`,
      'Remove it. Inside a string, chr(n) gives any character by its number.',
    );
  }
  checkNesting(sql);
}

function checkNesting(sql: string): void {
  let depth = 0;
  for (const token of scanSql(sql).tokens) {
    const symbol = syntaxOf(token);
    if (symbol === '(' || symbol === '[' || symbol === '{') depth += 1;
    if (symbol === ')' || symbol === ']' || symbol === '}') depth = Math.max(0, depth - 1);
    if (depth > MAX_SQL_NESTING) {
      throw new CisternError(
        'limit_exceeded',
        `The SQL nests brackets more than ${MAX_SQL_NESTING} deep at ${describePosition(sql, token.start)}.`,
        'Name the inner steps in a WITH clause, or store them with derive_dataset.',
      );
    }
  }
}
