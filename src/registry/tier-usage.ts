import type { Db } from './tables.ts';

export async function readTierUsage(db: Db, tenantId: string): Promise<number> {
  const row = await db
    .selectFrom('tier_usage')
    .select('size_bytes')
    .where('tenant_id', '=', tenantId)
    .executeTakeFirst();
  return row?.size_bytes ?? 0;
}

/** For a transaction that holds the tenant's lock. */
export async function writeTierUsage(tx: Db, tenantId: string, sizeBytes: number): Promise<void> {
  await tx.deleteFrom('tier_usage').where('tenant_id', '=', tenantId).execute();
  await tx.insertInto('tier_usage').values({ tenant_id: tenantId, size_bytes: sizeBytes }).execute();
}
