import { CisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import type { Db, Tables } from '../../registry/tables.ts';
import { findVersion } from '../../registry/versions.ts';

type DatasetRow = Tables['datasets'];

export interface TenantPlan {
  source: Tables['tenants'];
  /** The tenant's id in the target: its own, unless the target knows its name already. */
  id: string;
  isNew: boolean;
  datasets: DatasetRow[];
  /** Those that an earlier run copied, and that have not changed at the source since. */
  done: number;
}

/** Says what is left to copy. It refuses, before anything is written, what would overwrite work in the target. */
export async function planCopy(source: Db, target: Db): Promise<TenantPlan[]> {
  const plans: TenantPlan[] = [];
  const clashes: string[] = [];
  for (const tenant of await source.selectFrom('tenants').selectAll().orderBy('name').execute()) {
    const known = await target.selectFrom('tenants').select('id').where('name', '=', tenant.name).executeTakeFirst();
    const plan: TenantPlan = { source: tenant, id: known?.id ?? tenant.id, isNew: !known, datasets: [], done: 0 };
    const [offered, held] = [await datasetsOf(source, tenant.id), await datasetsOf(target, plan.id)];
    const copies = new Map(held.map((row) => [row.id, row]));
    const offeredIds = new Set(offered.map(({ id }) => id));
    const taken = new Set(held.flatMap((row) => (offeredIds.has(row.id) ? [] : (row.live_name ?? []))));
    for (const row of offered) {
      const copy = copies.get(row.id);
      if (copy && changedAt(copy) >= changedAt(row) && (await extendsHistory(target, source, row))) plan.done += 1;
      else if (taken.has(row.live_name ?? '') || (copy && !(await extendsHistory(source, target, copy)))) {
        clashes.push(`${tenant.name}/${row.name}`);
      } else plan.datasets.push(row);
    }
    // A forgotten dataset gives up its name before its successor takes it.
    plan.datasets.sort((a, b) => Number(a.live_name !== null) - Number(b.live_name !== null));
    plans.push(plan);
  }
  if (clashes.length === 0) return plans;
  throw new CisternError(
    'conflict',
    `The target holds other data under these names: ${listNames(clashes, 20)}. Nothing was copied.`,
    'Rename them on one side, or purge them in the target, then run this again.',
  );
}

function datasetsOf(db: Db, tenantId: string): Promise<DatasetRow[]> {
  return db.selectFrom('datasets').selectAll().where('tenant_id', '=', tenantId).orderBy('created_at').execute();
}

function changedAt({ updated_at: updated, forgotten_at: forgotten }: DatasetRow): number {
  return Math.max(updated, forgotten ?? 0);
}

/** Whether `later` holds the very version at which `earlier` stands. */
async function extendsHistory(later: Db, earlier: Db, { id, version }: DatasetRow): Promise<boolean> {
  const [ahead, behind] = [await findVersion(later, id, version), await findVersion(earlier, id, version)];
  return ahead !== undefined && ahead.createdAt === behind?.createdAt;
}
