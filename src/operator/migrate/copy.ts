import type { Call } from '../../common/call.ts';
import { listNames } from '../../common/text.ts';
import { NO_TENANT, recordArrival } from '../../registry/arrivals.ts';
import { type Db, inBatches } from '../../registry/tables.ts';
import type { OperatorContext } from '../context.ts';
import { copyDataset } from './datasets.ts';
import type { Copy, CopyProgress, Install } from './files.ts';
import { copyAuditKeys, copyPaperwork } from './paperwork.ts';
import { DATASET_ITEM, planCopy, type TenantPlan } from './plan.ts';
import { copyReferences, planReferences } from './reference.ts';
import { copyTiers, type TierFiles } from './tiers.ts';
import { UNRECORDED } from './unrecorded.ts';

/** Before the id of an install that this one was filled from, among the arrivals. */
export const INSTALL_ITEM = 'install/';

export interface CopyReport {
  tenants: number;
  datasets: number;
  already_copied: number;
  reference_tables: number;
  tier_rows: number;
  warnings: string[];
}

/** Copies every tenant's data. It can be run again: that doubles nothing, and revives nothing that the target erased. */
export async function copyInstall(
  source: Install & TierFiles,
  target: OperatorContext,
  progress: CopyProgress,
  call: Call,
): Promise<CopyReport> {
  const { db } = target.registry;
  // Files of an earlier, interrupted run are used again.
  call.defer(await target.lease.holdEverything());
  const [plans, references] = [await planCopy(source.db, target), await planReferences(source, db)];
  progress.start(references.files.reduce((sum, file) => sum + file.sizeBytes, await plannedBytes(source.db, plans)));

  const copy = { source, target, progress, call, staging: await target.workers.stagingFolder(call) };
  await recordArrival(db, NO_TENANT, INSTALL_ITEM + source.id);
  await copyAuditKeys(source.db, db);
  for (const plan of plans) await copyTenant(copy, plan);
  const copied = await copyReferences(copy, references);
  const tiers = await copyTiers(copy, source, plans);
  return {
    tenants: plans.length,
    datasets: plans.reduce((sum, { datasets }) => sum + datasets.length, 0),
    already_copied: plans.reduce((sum, { done }) => sum + done.length, 0),
    reference_tables: copied.count,
    tier_rows: tiers.copied,
    warnings: [...copied.warnings, ...leftOut(plans, tiers.withheld)],
  };
}

function leftOut(plans: TenantPlan[], tierRows: number): string[] {
  const names = plans.flatMap(({ source, forgotten, purged }) =>
    [...forgotten, ...purged].map(({ name }) => `${source.name}/${name}`),
  );
  return [
    ...(names.length > 0 ? [`Not copied again, since the target has forgotten them: ${listNames(names, 20)}.`] : []),
    ...(tierRows > 0 ? [`Tier rows that were not copied again, since the target has erased them: ${tierRows}.`] : []),
  ];
}

async function plannedBytes(db: Db, plans: TenantPlan[]): Promise<number> {
  let bytes = 0;
  for (const ids of inBatches(plans.flatMap(({ datasets }) => datasets.map(({ row }) => row.id)))) {
    const files = db.selectFrom('data_files').select(['store_key', 'size_bytes']).distinct();
    for (const file of await files.where('dataset_id', 'in', ids).execute()) bytes += file.size_bytes;
  }
  return bytes;
}

async function copyTenant(whole: Copy, plan: TenantPlan): Promise<void> {
  const { db } = whole.target.registry;
  const { source: tenant, id } = plan;
  await recordArrival(db, id, UNRECORDED, JSON.stringify(plan.unrecorded));
  if (plan.isNew) await db.insertInto('tenants').values(tenant).execute();
  for (const row of plan.unmarked) await recordArrival(db, id, DATASET_ITEM + row.id);
  const copy = { ...whole, call: { ...whole.call, tenant: { id, name: tenant.name } } };
  for (const dataset of plan.datasets) await copyDataset(copy, dataset);
  await copyPaperwork(copy, plan);
}
