import { type Db, inBatches } from './tables.ts';

/** How long a cancel waits for a call that it has overtaken. */
export const CANCEL_KEPT_MS = 60_000;

/** Leaves a cancel for whichever replica has the call. */
export async function postCancel(db: Db, key: string): Promise<void> {
  await db.insertInto('cancels').values({ call_key: key, created_at: Date.now() }).execute();
  await db
    .deleteFrom('cancels')
    .where('created_at', '<', Date.now() - CANCEL_KEPT_MS)
    .execute();
}

/** Those of the calls for which a cancel was left. Each cancel is good once. */
export async function takeCancels(db: Db, keys: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const batch of inBatches(keys)) {
    const recent = db
      .selectFrom('cancels')
      .select('call_key')
      .where('created_at', '>=', Date.now() - CANCEL_KEPT_MS);
    found.push(...(await recent.where('call_key', 'in', batch).execute()).map((row) => row.call_key));
  }
  for (const batch of inBatches(found)) await db.deleteFrom('cancels').where('call_key', 'in', batch).execute();
  return found;
}
