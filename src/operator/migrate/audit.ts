import type { Db, Tables } from '../../registry/tables.ts';

type AuditRow = Tables['audit'];

const PAGE_ROWS = 200;

/** A tenant's records whose ids follow `after`, in order. */
export async function* auditPages(db: Db, tenantId: string, after = ''): AsyncIterable<AuditRow[]> {
  const rows = db.selectFrom('audit').selectAll().where('tenant_id', '=', tenantId).orderBy('id').limit(PAGE_ROWS);
  for (let last: string | undefined = after; last !== undefined; ) {
    const page: AuditRow[] = await rows.where('id', '>', last).execute();
    if (page.length > 0) yield page;
    last = page[PAGE_ROWS - 1]?.id;
  }
}

/** Read in pages and outside a backup's snapshot, because it can be long. */
export async function* auditRecords(db: Db): AsyncIterable<AuditRow> {
  for (const tenant of await db.selectFrom('tenants').select('id').orderBy('id').execute()) {
    for await (const page of auditPages(db, tenant.id)) yield* page;
  }
}
