import { posix } from 'node:path';
import type { Services } from '../datasets/services.ts';
import { readExpiredTransfers, removeTransfer } from '../registry/transfers.ts';

/** Removes expired exports, uploads and tickets, and counts them. */
export async function expireTransfers({ registry, store }: Services): Promise<number> {
  const expired = await readExpiredTransfers(registry.db);
  for (const { id, key } of expired) {
    const keys: string[] = [];
    // An upload may have come in parts, whose keys start with its own.
    if (key) for await (const object of store.list(`${posix.dirname(key)}/`)) keys.push(object.key);
    await store.remove(keys.filter((found) => found.startsWith(key)));
    await removeTransfer(registry.db, id);
  }
  return expired.length;
}
