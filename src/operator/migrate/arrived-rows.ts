import { createHmac } from 'node:crypto';
import type { TierTable } from '../../clickhouse/tables.ts';
import type { ArrivedRows } from '../../clickhouse/transfer.ts';
import { newId } from '../../common/ids.ts';
import { readArrivals, recordArrival } from '../../registry/arrivals.ts';
import type { Db } from '../../registry/tables.ts';
import type { ErasedAt } from './erased-users.ts';
import type { TenantPlan } from './plan.ts';

const DIGEST_BYTES = 8;

/** The rows of a table that earlier runs brought. The registry keeps a short keyed hash of each, and no id. */
export async function readArrivedRows(
  db: Db,
  plan: TenantPlan,
  table: TierTable,
  userErasedAt: ErasedAt,
): Promise<ArrivedRows> {
  const prefix = `${table}/${plan.source.id}/`;
  const marks = [...(await readArrivals(db, plan.id, prefix)).values()];
  const bytes = Buffer.concat(marks.map((mark) => Buffer.from(mark, 'base64')));
  // A set of millions would take ten times the memory.
  const sorted = BigUint64Array.from({ length: bytes.length / DIGEST_BYTES }, (_, index) =>
    bytes.readBigUInt64BE(index * DIGEST_BYTES),
  ).sort();
  const digestOf = (identity: string): Buffer =>
    createHmac('sha256', plan.source.id).update(identity).digest().subarray(0, DIGEST_BYTES);
  const isRecorded = (identity: string): boolean =>
    sorted.length > 0 && holds(sorted, digestOf(identity).readBigUInt64BE());
  return {
    async wasErased({ identity, userId, writtenAt }) {
      const erasedAt = Math.max(plan.unrecorded.erasedAt.tiers, await userErasedAt(userId));
      return isRecorded(identity) || (erasedAt > 0 && writtenAt <= erasedAt);
    },
    async add(identities) {
      const digests = identities.filter((identity) => !isRecorded(identity)).map(digestOf);
      if (digests.length > 0)
        await recordArrival(db, plan.id, prefix + newId(), Buffer.concat(digests).toString('base64'));
    },
  };
}

function holds(sorted: BigUint64Array, wanted: bigint): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0n) < wanted) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === wanted;
}
