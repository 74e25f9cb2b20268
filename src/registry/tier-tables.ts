import type { Db, Tables } from './tables.ts';

/** The tier tables that a tenant has written to, so that a listing need not start ClickHouse to learn that there are none. */
export function readTierMarks(db: Db, tenantId: string): Promise<Tables['tier_tables'][]> {
  return db.selectFrom('tier_tables').selectAll().where('tenant_id', '=', tenantId).execute();
}

export async function markTierTable(db: Db, tenantId: string, name: string): Promise<void> {
  const [key, now] = [{ tenant_id: tenantId, name }, Date.now()];
  const touch = async (): Promise<boolean> => {
    const update = db
      .updateTable('tier_tables')
      .set({ updated_at: now })
      .where((eb) => eb.and(key));
    return (await update.executeTakeFirst()).numUpdatedRows > 0n;
  };
  if (await touch()) return;
  const insert = db.insertInto('tier_tables').values({ ...key, created_at: now, updated_at: now });
  await insert.execute().catch(async (error: unknown) => (await touch()) || Promise.reject(error));
}
