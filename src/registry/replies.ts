/** The replies that are kept, for a retry or as a job's outcome, and what an erasure leaves of them. */
import type { Db } from './tables.ts';

export type KeptReply = Record<string, unknown>;

/** Stands for a reply about a dataset that has been purged. */
export const PURGED: KeptReply = { purged: true };

/**
 * Changes the tenant's replies that hold `text`. `change` returns nothing to leave one alone. The receipts stay, so that
 * a late retry does not store the rows again.
 */
export async function changeReplies(
  tx: Db,
  tenantId: string,
  text: string,
  change: (reply: KeptReply) => KeptReply | undefined,
): Promise<void> {
  const receipts = tx.selectFrom('receipts').select(['key_hash', 'reply']).where('tenant_id', '=', tenantId);
  for (const { key_hash, reply } of await receipts.where('reply', 'like', `%${text}%`).execute()) {
    const changed = change(JSON.parse(reply));
    if (!changed) continue;
    const update = tx.updateTable('receipts').set({ reply: JSON.stringify(changed) });
    await update.where((eb) => eb.and({ tenant_id: tenantId, key_hash })).execute();
  }
  const jobs = tx
    .selectFrom('jobs')
    .select(['id', 'outcome'])
    .where((eb) => eb.and({ tenant_id: tenantId, status: 'done' }));
  for (const { id, outcome } of await jobs.where('outcome', 'like', `%${text}%`).execute()) {
    const changed = change(JSON.parse(outcome ?? '{}'));
    if (changed === PURGED) await tx.deleteFrom('jobs').where('id', '=', id).execute();
    else if (changed)
      await tx
        .updateTable('jobs')
        .set({ outcome: JSON.stringify(changed), progress: '{}' })
        .where('id', '=', id)
        .execute();
  }
}

/** What is left of the reply to a tier write, which may have quoted what is now erased. Nothing for any other reply. */
export function blankTierReply({ tier, operation, row_count }: KeptReply): KeptReply | undefined {
  if (tier === undefined || tier === 'ALL') return undefined;
  return {
    tier: 'ALL',
    domain: '',
    operation,
    sql: '',
    latency_ms: 0,
    row_count,
    rows_preview: [],
    truncated: false,
    precision: { rows_read: 0, bytes_read: 0, selectivity: null, index_hint: '' },
    insights: ['This write was already done. Its reply was erased by forget_memory.'],
  };
}
