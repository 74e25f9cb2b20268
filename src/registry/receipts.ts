import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { isTierTable } from './copies.ts';
import { erasedDuring } from './erasures.ts';
import { blankTierReply, type KeptReply, PURGED } from './replies.ts';
import type { Db } from './tables.ts';

/** Fails when another call has used the key, which rolls back the write that it was part of. */
export async function saveReceipt(tx: Db, call: Call, reply: unknown): Promise<void> {
  const { tenant, receipt } = call;
  if (!receipt) return;
  // A tier write may have read its reply before an erasure that has already been through the receipts.
  const blank = blankTierReply(reply as KeptReply);
  const isOutdated = blank && (await erasedDuring(tx, call)).some(isTierTable);
  await tx
    .insertInto('receipts')
    .values({
      tenant_id: tenant.id,
      key_hash: receipt.key,
      request_hash: receipt.request,
      reply: JSON.stringify(isOutdated ? blank : reply),
      created_at: Date.now(),
    })
    .execute();
}

/** The reply of the write that used this call's idempotency key, if one did. */
export async function findReply<Reply>(db: Db, { tenant, receipt }: Call): Promise<Reply | undefined> {
  if (!receipt) return undefined;
  const row = await db
    .selectFrom('receipts')
    .select(['request_hash', 'reply'])
    .where('tenant_id', '=', tenant.id)
    .where('key_hash', '=', receipt.key)
    .executeTakeFirst();
  if (row && row.request_hash !== receipt.request) {
    throw new CisternError(
      'conflict',
      'This idempotency_key was already used for a call with other arguments.',
      'Use a new key for a new write. Repeat a key only to retry the very same call.',
    );
  }
  if (row?.reply === JSON.stringify(PURGED)) {
    throw new CisternError(
      'not_found',
      'This call was already done, and its dataset has been purged since. Nothing was written again.',
      'Use a new idempotency_key to store it anew.',
    );
  }
  return row && JSON.parse(row.reply);
}
