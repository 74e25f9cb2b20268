import { isDeepStrictEqual } from 'node:util';
import { quoteName } from '../../../common/sql.ts';
import { scanParquet, scanTable } from '../../../ingest/scan.ts';
import type { LocalTable } from '../../../schema/table.ts';
import type { View } from '../rows.ts';
import type { Session } from './session.ts';

/** Each session's views, and the scan that each stands for. Creating one reads a Parquet footer, so they are kept. */
const boundViews = new WeakMap<Session, Map<string, string>>();

/** Leaves exactly these views in the session, so that a query can name nothing that was not resolved for it. */
export async function bindViews(session: Session, views: View[]): Promise<void> {
  const bound = boundViews.get(session) ?? new Map<string, string>();
  boundViews.set(session, bound);
  const wanted = new Map(views.map((view) => [`${quoteName(view.schema ?? 'main')}.${quoteName(view.name)}`, view]));
  for (const name of bound.keys()) {
    if (wanted.has(name)) continue;
    await session.run(`DROP VIEW IF EXISTS memory.${name}`);
    bound.delete(name);
  }
  for (const [name, { schema, table }] of wanted) {
    const scan = scanTable(table);
    if (bound.get(name) === scan) continue;
    // Until the statement is known to have run, the view's definition is unknown.
    bound.set(name, '');
    if (schema) await session.run(`CREATE SCHEMA IF NOT EXISTS memory.${quoteName(schema)}`);
    await session.run(`CREATE OR REPLACE VIEW memory.${name} AS SELECT * FROM ${await plannableScan(session, table)}`);
    bound.set(name, scan);
  }
}

/**
 * A scan by field id hides a file's statistics from the planner, which doubles the time of TPC-H. So one file that has
 * exactly the table's columns is read as it is.
 */
async function plannableScan(session: Session, table: LocalTable): Promise<string> {
  const [byId, plain] = [scanTable(table), scanParquet(table.paths)];
  if (table.paths.length !== 1 || table.fieldIds || table.byPosition) return byId;
  return isDeepStrictEqual(await columnsOf(session, plain), await columnsOf(session, byId)) ? plain : byId;
}

async function columnsOf({ connection }: Session, scan: string): Promise<string[][]> {
  const statement = await connection.prepare(`SELECT * FROM ${scan}`);
  const columns = Array.from({ length: statement.columnCount }, (_, index) => [
    statement.columnName(index),
    String(statement.columnType(index)),
  ]);
  statement.destroySync();
  return columns;
}
