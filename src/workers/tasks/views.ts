import { quoteName } from '../../common/sql.ts';
import { plannableScan } from '../../relations/plannable-scan.ts';
import { scanTable } from '../../relations/scan.ts';
import type { Session } from '../../relations/session.ts';
import type { View } from '../rows.ts';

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
