import type { Db, Tables } from './tables.ts';

export type JobRow = Tables['jobs'];
export type JobStatus = JobRow['status'];

/** With whether the server that runs it is still alive. */
export type FoundJob = JobRow & { live_lease: string | null };

/** Newest first. Without `id`, the latest `limit` of them. */
export function findJobs(
  db: Db,
  tenantId: string,
  owner: string,
  { id, limit = 1 }: { id?: string; limit?: number },
): Promise<FoundJob[]> {
  return db
    .selectFrom('jobs')
    .leftJoin('leases', (join) => join.onRef('leases.id', '=', 'lease_id').on('leases.expires_at', '>', Date.now()))
    .selectAll('jobs')
    .select('leases.id as live_lease')
    .where((eb) => eb.and({ tenant_id: tenantId, owner }))
    .$if(id !== undefined, (query) => query.where('jobs.id', '=', id ?? ''))
    .orderBy('created_at', 'desc')
    .limit(limit)
    .execute();
}

export async function updateJob(db: Db, id: string, changes: Partial<JobRow>): Promise<void> {
  await db.updateTable('jobs').set(changes).where('id', '=', id).execute();
}

export async function isCancelAsked(db: Db, id: string): Promise<boolean> {
  const row = await db.selectFrom('jobs').select('cancel_asked').where('id', '=', id).executeTakeFirst();
  return row?.cancel_asked === 1;
}

/** The result of a read holds rows, and an error or a job's SQL may quote one. */
export async function clearJobs(tx: Db, tenantId: string): Promise<void> {
  await tx.updateTable('jobs').set({ request: null }).where('tenant_id', '=', tenantId).execute();
  await tx
    .deleteFrom('jobs')
    .where((eb) => eb.and({ tenant_id: tenantId, writes: 0, status: 'done' }))
    .execute();
  const own = tx.selectFrom('jobs').select(['id', 'outcome']).where('tenant_id', '=', tenantId);
  for (const { id, outcome } of await own.where('status', 'in', ['failed', 'cancelled']).execute()) {
    const { code } = JSON.parse(outcome ?? '{}');
    const blank = JSON.stringify({
      code,
      message: 'An erasure has since removed the text of this error.',
      hint: 'Call again.',
    });
    if (blank !== outcome) await updateJob(tx, id, { outcome: blank, progress: '{}' });
  }
}
