import { freeName } from '../catalog/publish.ts';
import { retentionCutoff } from '../catalog/retention.ts';
import type { Call } from '../common/call.ts';
import { deleteDataset, deleteVersions } from '../registry/datasets.ts';
import { unmarkGarbage } from '../registry/garbage.ts';
import type { Db } from '../registry/tables.ts';
import { KEYS } from '../store/keys.ts';
import type { UpkeepContext } from './context.ts';

const DAY_MS = 86_400_000;
const RECEIPT_DAYS = 7;
const JOB_DAYS = 1;

/** Removes a tenant's scratch datasets that have ended, and the forgotten ones past retention. The sweep takes their files. */
export async function expireDatasets({ settings, registry }: UpkeepContext, call: Call): Promise<number> {
  const find = (db: Db): Promise<{ id: string; name: string }[]> =>
    db
      .selectFrom('datasets')
      .select(['id', 'name'])
      .where('tenant_id', '=', call.tenant.id)
      .where((eb) => eb('forgotten_at', '<=', retentionCutoff(settings)).or('expires_at', '<=', Date.now()))
      .execute();
  if ((await find(registry.db)).length === 0) return 0;
  return registry.write(call, async (tx) => {
    const ended = await find(tx);
    for (const { id, name } of ended) {
      await freeName(tx, call.tenant.id, name);
      await deleteDataset(tx, id);
      await unmarkGarbage(tx, KEYS.table(call.tenant.id, id));
    }
    return ended.length;
  });
}

export async function expireVersions({ settings, registry }: UpkeepContext, call: Call): Promise<number> {
  const expired = await registry.db
    .selectFrom('versions')
    .innerJoin('datasets', 'datasets.id', 'versions.dataset_id')
    .select((eb) => ['id', eb.fn.max('versions.version').as('last')])
    .where('tenant_id', '=', call.tenant.id)
    .where('superseded_at', '<=', retentionCutoff(settings))
    .groupBy('id')
    .execute();
  let count = 0;
  for (const { id, last } of expired) {
    count += await registry.write(call, async (tx) => {
      await unmarkGarbage(tx, KEYS.table(call.tenant.id, id));
      return deleteVersions(tx, id, last);
    });
  }
  return count;
}

export async function expireRecords({ settings, registry: { db } }: UpkeepContext): Promise<void> {
  const daysAgo = (days: number): number => Math.floor(Date.now() - days * DAY_MS);
  await db.deleteFrom('receipts').where('created_at', '<', daysAgo(RECEIPT_DAYS)).execute();
  await db.deleteFrom('audit').where('at', '<', daysAgo(settings.auditDays)).execute();
  await db.deleteFrom('leases').where('expires_at', '<', daysAgo(1)).execute();
  await db
    .deleteFrom('jobs')
    .where((eb) => eb(eb.fn.coalesce('finished_at', 'created_at'), '<', daysAgo(JOB_DAYS)))
    .where((eb) => eb('status', '!=', 'running').or('lease_id', 'not in', eb.selectFrom('leases').select('id')))
    .execute();
}
