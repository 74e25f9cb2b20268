import { isDeepStrictEqual } from 'node:util';
import { type DuckDBPreparedStatement, type DuckDBType, StatementType } from '@duckdb/node-api';
import { CisternError } from '../../common/errors.ts';
import { quoteText } from '../../common/sql.ts';
import type { Session } from '../../relations/session.ts';
import type { QueryRows } from '../rows.ts';
import { bindViews } from './views.ts';

export interface OpenQuery {
  /** The caller's query as a FROM item. */
  from: string;
  columns: { name: string; sql: string; type: DuckDBType }[];
}

/** Each session's last query, which the next page of its result need not plan twice. */
const lastOpened = new WeakMap<Session, { rows: QueryRows; query: OpenQuery }>();

/** Binds a caller's query to its tables. */
export async function openQuery(session: Session, rows: QueryRows): Promise<OpenQuery> {
  await bindViews(session, rows.views);
  const last = lastOpened.get(session);
  if (last && isDeepStrictEqual(last.rows, rows)) return last.query;
  const query = await describeQuery(session, rows.sql);
  lastOpened.set(session, { rows, query });
  return query;
}

/** The engine also confirms that it is one SELECT. */
async function describeQuery(session: Session, sql: string): Promise<OpenQuery> {
  const statement = await session.connection.prepare(sql);
  try {
    if (statement.statementType !== StatementType.SELECT) {
      throw new CisternError('sql_refused', 'Only one SELECT is allowed (DuckDB SQL).', 'Send a single query.');
    }
    // Positional aliases, because a result's names may repeat. DuckDB's errors quote them.
    const columns = Array.from({ length: statement.columnCount }, (_, index) => ({
      name: statement.columnName(index),
      sql: `"#${index + 1}"`,
      type: columnType(statement, index),
    }));
    // As a string literal, the caller's text cannot reach into the statement around it.
    return { from: `query(${quoteText(sql)}) AS q(${columns.map((column) => column.sql).join(', ')})`, columns };
  } finally {
    statement.destroySync();
  }
}

/** The driver cannot describe a few of DuckDB's types, such as that of a type itself. */
function columnType(statement: DuckDBPreparedStatement, index: number): DuckDBType {
  try {
    return statement.columnType(index);
  } catch (cause) {
    const message = `DuckDB SQL error: column "${statement.columnName(index)}" has a type that a result cannot hold.`;
    throw new CisternError('sql_error', message, 'Cast it, as in CAST(x AS VARCHAR).', { cause });
  }
}
