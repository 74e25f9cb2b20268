/**
 * What `migrate` and `restore` have brought to this install. An arrival outlives what it names, so that a later run can
 * tell what was erased here from what it has yet to bring.
 */
import type { Db } from './tables.ts';

/** In the place of a tenant's id, for what belongs to none. */
export const NO_TENANT = '';

/** The marks of the items that start with `prefix`, by the rest of their names. */
export async function readArrivals(db: Db, tenantId: string, prefix: string): Promise<Map<string, string>> {
  const rows = db.selectFrom('arrivals').select(['item', 'mark']).where('tenant_id', '=', tenantId);
  const found = await rows.where('item', 'like', `${prefix}%`).execute();
  return new Map(found.map(({ item, mark }) => [item.slice(prefix.length), mark]));
}

export async function readArrival(db: Db, tenantId: string, item: string): Promise<string | undefined> {
  const row = db.selectFrom('arrivals').select('mark').where('tenant_id', '=', tenantId).where('item', '=', item);
  return (await row.executeTakeFirst())?.mark;
}

export async function recordArrival(db: Db, tenantId: string, item: string, mark = ''): Promise<void> {
  const key = { tenant_id: tenantId, item };
  const update = db
    .updateTable('arrivals')
    .set({ mark })
    .where((eb) => eb.and(key));
  if ((await update.executeTakeFirst()).numUpdatedRows > 0n) return;
  await db
    .insertInto('arrivals')
    .values({ ...key, mark })
    .execute();
}
