import { CisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import { readArrivals } from '../../registry/arrivals.ts';
import type { Db, Tables } from '../../registry/tables.ts';
import { findVersion } from '../../registry/versions.ts';
import type { OperatorContext } from '../context.ts';
import { findUnrecorded, NOTHING_UNRECORDED, type Unrecorded } from './unrecorded.ts';

type DatasetRow = Tables['datasets'];

/** Before a dataset's id, among the arrivals. */
export const DATASET_ITEM = 'dataset/';

export interface TenantPlan {
  source: Tables['tenants'];
  /** The tenant's id in the target: its own, unless the target knows its name already. */
  id: string;
  isNew: boolean;
  /** To be copied, each with the target's row of it, if there is one. */
  datasets: { row: DatasetRow; copy?: DatasetRow }[];
  /** Those that an earlier run copied, and that have not changed at the source since. */
  done: DatasetRow[];
  /** Those that an earlier run copied, and that the target has forgotten or purged since. */
  forgotten: DatasetRow[];
  purged: DatasetRow[];
  /** Those that a run under format 1 copied, which left no arrival. */
  unmarked: DatasetRow[];
  unrecorded: Unrecorded;
}

/** Says what is left to copy. It refuses, before anything is written, what would overwrite work in the target. */
export async function planCopy(source: Db, context: OperatorContext): Promise<TenantPlan[]> {
  const target = context.registry.db;
  const plans: TenantPlan[] = [];
  const clashes: string[] = [];
  for (const tenant of await source.selectFrom('tenants').selectAll().orderBy('name').execute()) {
    const known = await target.selectFrom('tenants').select('id').where('name', '=', tenant.name).executeTakeFirst();
    const id = known?.id ?? tenant.id;
    const [offered, held] = [await datasetsOf(source, tenant.id), await datasetsOf(target, id)];
    const unrecorded = known
      ? await findUnrecorded(source, context, { from: tenant.id, to: id }, offered, held)
      : NOTHING_UNRECORDED;
    const plan: TenantPlan = {
      source: tenant,
      id,
      isNew: !known,
      datasets: [],
      done: [],
      forgotten: [],
      purged: [],
      unmarked: [],
      unrecorded,
    };
    const arrived = await readArrivals(target, id, DATASET_ITEM);
    const copies = new Map(held.map((row) => [row.id, row]));
    const offeredIds = new Set(offered.map((row) => row.id));
    const taken = new Set(held.flatMap((row) => (offeredIds.has(row.id) ? [] : (row.live_name ?? []))));
    for (const row of offered) {
      const [copy, mark] = [copies.get(row.id), arrived.get(row.id)];
      if (copy && mark === undefined) plan.unmarked.push(row);
      if (!copy && (mark !== undefined || unrecorded.forgotten.includes(row.id))) plan.purged.push(row);
      else if (copy && mark === markOf(row)) plan.done.push(row);
      else if (copy && wasForgottenThere(copy, row, mark)) plan.forgotten.push(row);
      else if (copy && changedAt(copy) >= changedAt(row) && (await extendsHistory(target, source, row)))
        plan.done.push(row);
      else if (taken.has(row.live_name ?? '') || (copy && !(await mayFollow(source, target, copy, mark)))) {
        clashes.push(`${tenant.name}/${row.name}`);
      } else plan.datasets.push({ row, copy });
    }
    // A forgotten dataset gives up its name before its successor takes it.
    plan.datasets.sort((a, b) => Number(a.row.live_name !== null) - Number(b.row.live_name !== null));
    plans.push(plan);
  }
  if (clashes.length === 0) return plans;
  throw new CisternError(
    'conflict',
    `The target holds other data under these names: ${listNames(clashes, 20)}. Nothing was copied.`,
    'Rename them on one side, or purge them on one side, then run this again.',
  );
}

/** The state in which a dataset arrives. An empty mark says only that it did. */
export function markOf({ version, updated_at: updated, forgotten_at: forgotten }: DatasetRow): string {
  return JSON.stringify({ version, updated, forgotten });
}

function wasForgottenThere(copy: DatasetRow, row: DatasetRow, mark: string | undefined): boolean {
  const arrivedSo = mark ? JSON.parse(mark).forgotten : row.forgotten_at;
  return copy.forgotten_at !== null && copy.forgotten_at !== arrivedSo;
}

/** Whether the target has added no version of its own. The source may have dropped the one that arrived. */
async function mayFollow(source: Db, target: Db, copy: DatasetRow, mark: string | undefined): Promise<boolean> {
  return mark ? JSON.parse(mark).version === copy.version : extendsHistory(source, target, copy);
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
