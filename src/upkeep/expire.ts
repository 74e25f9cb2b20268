import type { Change, WriteTarget } from '../catalog/change.ts';
import { commitUpkeep } from '../catalog/commit.ts';
import { listedFrom } from '../catalog/metadata.ts';
import { freeName } from '../catalog/names.ts';
import { retentionCutoff } from '../catalog/retention.ts';
import type { Call } from '../common/call.ts';
import { deleteDataset, deleteHistory } from '../registry/datasets.ts';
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

/** Removes each snapshot that the next one has followed for longer than retention, and each version with its last snapshot. */
export async function expireVersions(context: UpkeepContext, call: Call): Promise<number> {
  const { settings, registry, disk } = context;
  const oldestKept = await registry.db
    .selectFrom('snapshots')
    .innerJoin('datasets', 'datasets.id', 'snapshots.dataset_id')
    .select((eb) => [
      'id',
      'live_name as name',
      eb.fn.max('sequence').as('sequence'),
      eb.fn.max('snapshots.version').as('version'),
    ])
    .where('tenant_id', '=', call.tenant.id)
    .where('snapshots.created_at', '<=', retentionCutoff(settings))
    .groupBy(['id', 'live_name'])
    .having((eb) => eb.fn.countAll(), '>', 1)
    .execute();
  let count = 0;
  for (const { id, name, version, sequence } of oldestKept) {
    count += await registry.write(call, async (tx) => {
      await unmarkGarbage(tx, KEYS.table(call.tenant.id, id));
      return deleteHistory(tx, id, { version: version - 1, sequence: sequence - 1 });
    });
    // Outside readers must not be offered a snapshot whose files are about to go. Freeing room comes first, though.
    const relist = async ({ current }: WriteTarget): Promise<Change | undefined> =>
      current?.id === id && listedFrom(current.head).firstVersion <= version
        ? { requires: [], update: { kind: 'relisting', alone: false } }
        : undefined;
    if (name !== null && !disk.full) await commitUpkeep(context, name, relist, call);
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
