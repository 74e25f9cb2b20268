import type { Db, Tables } from '../../registry/tables.ts';

type AuditRow = Tables['audit'];

const PAGE_ROWS = 2000;

/** Read in pages and outside the snapshot, because it can be long, and its rows never change. */
export async function* auditRecords(db: Db): AsyncIterable<AuditRow> {
  for (const tenant of await db.selectFrom('tenants').select('id').orderBy('id').execute()) {
    const rows = db.selectFrom('audit').selectAll().where('tenant_id', '=', tenant.id).orderBy('id').limit(PAGE_ROWS);
    for (let after: string | undefined = ''; after !== undefined; ) {
      const page: AuditRow[] = await rows.where('id', '>', after).execute();
      yield* page;
      after = page[PAGE_ROWS - 1]?.id;
    }
  }
}

/** Can be repeated. `twins` gives each tenant's id in this registry. */
export async function restoreAudit(db: Db, rows: object[], twins: Map<string, string>): Promise<void> {
  for (const [original, id] of twins) {
    const own = (rows as AuditRow[]).filter((row) => row.tenant_id === original);
    if (own.length === 0) continue;
    const ids = own.map((row) => row.id);
    const found = await db
      .selectFrom('audit')
      .select('id')
      .where('tenant_id', '=', id)
      .where('id', 'in', ids)
      .execute();
    const held = new Set(found.map((row) => row.id));
    const missing = own.flatMap((row) => (held.has(row.id) ? [] : { ...row, tenant_id: id }));
    if (missing.length > 0) await db.insertInto('audit').values(missing).execute();
  }
}
