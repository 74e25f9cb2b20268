import { type DuckDBPreparedStatement, type DuckDBType, StatementType } from '@duckdb/node-api';
import { CisternError } from '../../../common/errors.ts';
import { quoteName, quoteText } from '../../../common/sql.ts';
import { scanTable } from '../../../ingest/scan.ts';
import type { QueryRows, View } from '../rows.ts';
import type { Session } from './session.ts';

export interface OpenQuery {
  /** The caller's query as a FROM item. */
  from: string;
  columns: { name: string; sql: string; type: DuckDBType }[];
}

/** Binds a caller's query to its tables, and has the engine confirm that it is one SELECT. */
export async function openQuery(session: Session, { sql, views }: QueryRows): Promise<OpenQuery> {
  await bindViews(session, views);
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

/** Each session's views and their definitions. Creating one reads a Parquet footer, so unchanged ones are kept. */
const boundViews = new WeakMap<Session, Map<string, string>>();

/** Leaves exactly these views in the session, so that a query can name nothing that was not resolved for it. */
async function bindViews(session: Session, views: View[]): Promise<void> {
  const bound = boundViews.get(session) ?? new Map<string, string>();
  boundViews.set(session, bound);
  const wanted = new Map(views.map((view) => [`${quoteName(view.schema ?? 'main')}.${quoteName(view.name)}`, view]));
  for (const name of bound.keys()) {
    if (wanted.has(name)) continue;
    await session.run(`DROP VIEW IF EXISTS memory.${name}`);
    bound.delete(name);
  }
  for (const [name, { schema, table }] of wanted) {
    const definition = `SELECT * FROM ${scanTable(table)}`;
    if (bound.get(name) === definition) continue;
    // Until the statement is known to have run, the view's definition is unknown.
    bound.set(name, '');
    if (schema) await session.run(`CREATE SCHEMA IF NOT EXISTS memory.${quoteName(schema)}`);
    await session.run(`CREATE OR REPLACE VIEW memory.${name} AS ${definition}`);
    bound.set(name, definition);
  }
}
