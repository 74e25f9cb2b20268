import { sql } from 'kysely';
import { addNamespace, CATALOG_NAME } from './iceberg-catalog.ts';
import { LEASE_MS, RENEW_MS } from './leases.ts';
import { type Db, inBatches } from './tables.ts';

/** As many as `deploy/trino/rules.json` has rules for. */
export const QUERY_SLOTS = 64;

export interface SlotClaim {
  /** Random, and known only to the query that holds the slot. */
  token: string;
  leaseId: string;
  tenantId: string;
  tables: { name: string; location: string }[];
}

export interface HeldSlot extends Omit<SlotClaim, 'tables'> {
  slot: number;
  lapsed: boolean;
}

/** A renewal that is this late may never come. */
const LATE_MS = 1000;

export function slotSchema(slot: number): string {
  return `q${slot}`;
}

/** Takes the slot that has been free for longest, and leaves just the claim's tables in its schema. PostgreSQL only. */
export function claimSlot(db: Db, { token, leaseId, tenantId, tables }: SlotClaim): Promise<number | undefined> {
  return db.transaction().execute(async (tx) => {
    // No query outlives a crash of the database, so a claim need not either.
    await sql`set local synchronous_commit = off`.execute(tx);
    const live = tx.selectFrom('leases').select('id').where('expires_at', '>', Date.now());
    const free = tx.selectFrom('query_slots').select('slot').where('lease_id', 'not in', live).orderBy('claimed_at');
    const { slot } = (await free.limit(1).forUpdate().skipLocked().executeTakeFirst()) ?? {};
    if (slot === undefined) return undefined;
    await tx
      .updateTable('query_slots')
      .set({ token, lease_id: leaseId, tenant_id: tenantId, claimed_at: Date.now() })
      .where('slot', '=', slot)
      .execute();
    await emptySlot(tx, slot);
    await addNamespace(tx, slotSchema(slot));
    const place = { catalog_name: CATALOG_NAME, table_namespace: slotSchema(slot), iceberg_type: 'TABLE' };
    const rows = tables.map(({ name, location }) => ({ ...place, table_name: name, metadata_location: location }));
    for (const batch of inBatches(rows)) await tx.insertInto('iceberg_tables').values(batch).execute();
    return slot;
  });
}

export function releaseSlot(db: Db, token: string): Promise<void> {
  return db.transaction().execute(async (tx) => {
    await sql`set local synchronous_commit = off`.execute(tx);
    const release = tx.updateTable('query_slots').set({ token: '', lease_id: '' }).where('token', '=', token);
    const freed = await release.returning('slot').executeTakeFirst();
    if (freed) await emptySlot(tx, freed.slot);
  });
}

/** The slots of servers that have missed a renewal of their lease, or have not answered the cancel of a job. */
export async function findDoubtfulSlots(db: Db): Promise<HeldSlot[]> {
  const now = Date.now();
  const held = await db
    .selectFrom('query_slots')
    .leftJoin('leases', 'leases.id', 'lease_id')
    .select(['slot', 'token', 'lease_id as leaseId', 'tenant_id as tenantId', 'expires_at as expiresAt'])
    .where('token', '<>', '')
    .where('tenant_id', 'is not', null)
    .where((eb) =>
      eb.or([
        eb('expires_at', 'is', null),
        eb('expires_at', '<', now + LEASE_MS - RENEW_MS - LATE_MS),
        eb.exists(
          eb
            .selectFrom('jobs')
            .select('jobs.id')
            .whereRef('jobs.tenant_id', '=', 'query_slots.tenant_id')
            .whereRef('jobs.lease_id', '=', 'query_slots.lease_id')
            .where((job) => job.and({ status: 'running', cancel_asked: 1 })),
        ),
      ]),
    )
    .$narrowType<{ tenantId: string }>()
    .execute();
  return held.map(({ expiresAt, ...slot }) => ({ ...slot, lapsed: (expiresAt ?? 0) <= now }));
}

/** Gives up on the server that holds a slot. Should it be alive after all, the calls that it runs cannot commit. */
export async function endLease(db: Db, { leaseId, token }: HeldSlot): Promise<void> {
  await db.deleteFrom('leases').where('id', '=', leaseId).execute();
  await releaseSlot(db, token);
}

/** On all replicas together. */
export async function countBusySlots(db: Db): Promise<number> {
  const live = db.selectFrom('leases').select('id').where('expires_at', '>', Date.now());
  return (await db.selectFrom('query_slots').select('slot').where('lease_id', 'in', live).execute()).length;
}

export async function addSlots(db: Db): Promise<void> {
  const rows = Array.from({ length: QUERY_SLOTS }, (_, slot) => ({ slot, token: '', lease_id: '', claimed_at: 0 }));
  await db
    .insertInto('query_slots')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

async function emptySlot(tx: Db, slot: number): Promise<void> {
  await tx
    .deleteFrom('iceberg_tables')
    .where((eb) => eb.and({ catalog_name: CATALOG_NAME, table_namespace: slotSchema(slot) }))
    .execute();
}
