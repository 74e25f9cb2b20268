/**
 * Registry format 1 kept no arrivals. For a tenant that was copied then, the target's audit record has to say what may
 * have been erased since.
 */

import { canonicalName } from '../../common/dataset-name.ts';
import { readArrival } from '../../registry/arrivals.ts';
import type { Db, Tables } from '../../registry/tables.ts';
import { readTierMarks } from '../../registry/tier-tables.ts';
import type { OperatorContext } from '../context.ts';

type DatasetRow = Tables['datasets'];

/** Every run records this item first, so a tenant without it has had no run that kept arrivals. */
export const UNRECORDED = 'unrecorded';

export interface Unrecorded {
  /** When the target last erased datasets and tier rows. What is older, and is not there, stays away. Zero for never. */
  erasedAt: { datasets: number; tiers: number };
  /** The ids of the source's datasets whose names the target has forgotten. */
  forgotten: string[];
}

export const NOTHING_UNRECORDED: Unrecorded = { erasedAt: { datasets: 0, tiers: 0 }, forgotten: [] };

export async function findUnrecorded(
  source: Db,
  { registry: { db }, audit }: OperatorContext,
  tenant: { from: string; to: string },
  offered: DatasetRow[],
  held: DatasetRow[],
): Promise<Unrecorded> {
  const settled = await readArrival(db, tenant.to, UNRECORDED);
  if (settled !== undefined) return JSON.parse(settled);
  const births = async (registry: Db, id: string, datasets: DatasetRow[]): Promise<string[]> => [
    id,
    ...datasets.map((row) => row.id),
    ...(await readTierMarks(registry, id)).map((mark) => `${mark.name} ${mark.created_at}`),
  ];
  const known = new Set(await births(db, tenant.to, held));
  if (!(await births(source, tenant.from, offered)).some((birth) => known.has(birth))) return NOTHING_UNRECORDED;

  const calls = await db
    .selectFrom('audit')
    .select(['tool', 'at', 'arguments'])
    .where((eb) => eb.and({ tenant_id: tenant.to, outcome: 'ok' }))
    .where('tool', 'in', ['forget_dataset', 'forget_memory'])
    .orderBy('at')
    .execute();
  const lastAt = (tool: string): number => calls.findLast((call) => call.tool === tool)?.at ?? 0;
  const forgets = calls.filter(({ tool }) => tool === 'forget_dataset');
  const forgottenAt = new Map(forgets.map((call) => [canonicalName(String(JSON.parse(call.arguments).name)), call.at]));
  const heldIds = new Set(held.map(({ id }) => id));
  const forgotten: string[] = [];
  for (const { id, name, created_at: createdAt } of offered.filter((row) => !heldIds.has(row.id))) {
    const spellings = [name, ...(await audit.digestsOf(name))];
    if (spellings.some((spelling) => (forgottenAt.get(spelling) ?? 0) >= createdAt)) forgotten.push(id);
  }
  return { erasedAt: { datasets: lastAt('forget_dataset'), tiers: lastAt('forget_memory') }, forgotten };
}
