import { setTimeout as sleep } from 'node:timers/promises';
import { forTenant } from '../catalog/perform.ts';
import type { Call } from '../common/call.ts';
import type { CompactionLimits } from '../datasets/write/compact.ts';
import { compact } from '../datasets/write/compact.ts';
import { nextGeneration } from '../registry/garbage.ts';
import { oldestGeneration } from '../registry/leases.ts';
import { stampMeta } from '../registry/meta.ts';
import { inBatches } from '../registry/tables.ts';
import type { UpkeepContext } from './context.ts';
import { expireDatasets, expireRecords, expireVersions } from './expire.ts';
import { markUnnamed, removeMarked } from './sweep.ts';
import { endExcessUploads, expireTransfers } from './transfers.ts';

const COMPACTION: CompactionLimits = { leastFiles: 4 };

export interface UpkeepReport {
  expired_datasets: number;
  expired_versions: number;
  expired_transfers: number;
  compacted_files: number;
  removed_files: number;
  /** Unnamed files that a running call may still need. A later run takes them. */
  waiting_files: number;
  failures: string[];
}

/** One round, which is safe beside any other work. It waits up to `patienceMs` for running calls to end. */
export async function runUpkeep(context: UpkeepContext, signal: AbortSignal, patienceMs = 0): Promise<UpkeepReport> {
  const { registry, lease, log } = context;
  const { db } = registry;
  const report: UpkeepReport = {
    expired_datasets: 0,
    expired_versions: 0,
    expired_transfers: await expireTransfers(context),
    compacted_files: 0,
    removed_files: 0,
    waiting_files: 0,
    failures: [],
  };
  await expireRecords(context);
  await dropOrphanCopies(context);
  const untidy: string[] = [];
  for (const tenant of await db.selectFrom('tenants').select(['id', 'name']).execute()) {
    // One tenant's damaged file must not stop the upkeep of the others.
    const step = (work: (call: Call) => Promise<number>): Promise<number> =>
      forTenant(context, tenant, signal, work).catch((error: unknown) => {
        signal.throwIfAborted();
        log.warn({ err: error, tenant: tenant.name }, 'A step of upkeep failed.');
        report.failures.push(`Tenant "${tenant.name}": ${String(error)}`);
        return 0;
      });
    report.expired_datasets += await step((call) => expireDatasets(context, call));
    // Compaction takes room before it gives any.
    for (const name of context.disk.full ? [] : await withManyFiles(context, tenant.id)) {
      report.compacted_files += await step((call) => compact(context, name, COMPACTION, call));
    }
    report.expired_versions += await step((call) => expireVersions(context, call));
    report.expired_transfers += await step((call) => endExcessUploads(context, call));
    const marked = await step((call) => markUnnamed(context, call));
    report.waiting_files += marked;
    if (marked > 0) untidy.push(tenant.id);
  }
  await stampMeta(db, 'upkeep_at');
  if (untidy.length === 0) return report;

  const [generation, deadline] = [await nextGeneration(db), Date.now() + patienceMs];
  // The first renewal may be one that began before the generation rose.
  await lease.renew().then(() => lease.renew());
  while (Date.now() < deadline && (await oldestGeneration(db)) < generation) await sleep(200, undefined, { signal });
  for (const tenantId of untidy) report.removed_files += await removeMarked(context, tenantId);
  return { ...report, waiting_files: Math.max(0, report.waiting_files - report.removed_files) };
}

async function withManyFiles({ registry }: UpkeepContext, tenantId: string): Promise<string[]> {
  const rows = await registry.db
    .selectFrom('datasets')
    .innerJoin('versions', (join) =>
      join.onRef('dataset_id', '=', 'id').onRef('versions.version', '=', 'datasets.version'),
    )
    .select('name')
    .where('tenant_id', '=', tenantId)
    .where('live_name', 'is not', null)
    .where('file_count', '>=', COMPACTION.leastFiles)
    .execute();
  return rows.map(({ name }) => name);
}

/** Another replica's purge cannot reach this one's copies of files and results. */
async function dropOrphanCopies({ registry, store, caches }: UpkeepContext): Promise<void> {
  caches.results?.purgeStale();
  const datasetOf = (key: string): string => /\/tables\/(\w+)\//.exec(key)?.[1] ?? '';
  for (const keys of inBatches((store.copiedKeys?.() ?? []).filter(datasetOf))) {
    const rows = await registry.db.selectFrom('datasets').select('id').where('id', 'in', keys.map(datasetOf)).execute();
    const kept = new Set(rows.map(({ id }) => id));
    await store.dropCopies?.(keys.filter((key) => !kept.has(datasetOf(key))));
  }
}
