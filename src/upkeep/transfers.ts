import { posix } from 'node:path';
import { OverStorageLimit } from '../catalog/limits/storage-limit.ts';
import type { Call } from '../common/call.ts';
import { readExpiredTransfers, removeTransfer } from '../registry/transfers.ts';
import type { UpkeepContext } from './context.ts';

/** Removes expired exports, uploads, tickets and kept results, and counts them. */
export async function expireTransfers(context: UpkeepContext): Promise<number> {
  const expired = await readExpiredTransfers(context.registry.db);
  for (const transfer of expired) await endTransfer(context, transfer);
  return expired.length;
}

/** S3 takes any number of bytes through a presigned link. Ends the newest uploads until their tenant is within its limit. */
export async function endExcessUploads(context: UpkeepContext, call: Call): Promise<number> {
  const { settings, registry, storage } = context;
  if (!storage.limited || !settings.storeUrl) return 0;
  const uploads = await registry.db
    .selectFrom('transfers')
    .select(['id', 'store_key as key'])
    .where('tenant_id', '=', call.tenant.id)
    .where('kind', '=', 'upload')
    .orderBy('expires_at', 'desc')
    .execute();
  let count = 0;
  for (const upload of uploads) {
    const fits = await storage.expect(call, 0).then(
      () => true,
      (error: unknown) => (error instanceof OverStorageLimit ? false : Promise.reject(error)),
    );
    if (fits) break;
    await endTransfer(context, upload);
    count += 1;
  }
  return count;
}

async function endTransfer(
  { registry, store }: UpkeepContext,
  { id, key }: { id: string; key: string },
): Promise<void> {
  const keys: string[] = [];
  // An upload may have come in parts, whose keys start with its own.
  if (key) for await (const object of store.list(`${posix.dirname(key)}/`)) keys.push(object.key);
  await store.remove(keys.filter((found) => found.startsWith(key)));
  await removeTransfer(registry.db, id);
}
