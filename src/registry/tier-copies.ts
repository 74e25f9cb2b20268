/** Where rows of the tier tables may have been copied to. */
import { type Db, inBatches } from './tables.ts';

const TIER_REPLY = '{"tier":%';
const ERASURE_REPLY = '{"tier":"ALL"%';

/** The datasets, forgotten ones too, of which any version was derived from these tables, at any distance. */
export async function readTierCopies(db: Db, tenantId: string, tables: string[]): Promise<string[]> {
  const children = db
    .selectFrom('lineage')
    .innerJoin('datasets', 'datasets.id', 'lineage.child_id')
    .select(['id', 'name', 'written_name'])
    .distinct()
    .where('tenant_id', '=', tenantId);
  const direct = await children.where('parent_id', 'is', null).execute();
  const names = new Map<string, string>();
  let found = direct.filter(({ written_name }) => tables.includes(written_name.toLowerCase()));
  while (found.length > 0) {
    const fresh = found.filter(({ id }) => !names.has(id));
    for (const { id, name } of fresh) names.set(id, name);
    found = [];
    for (const ids of inBatches(fresh.map(({ id }) => id))) {
      found.push(...(await children.where('parent_id', 'in', ids).execute()));
    }
  }
  return [...new Set(names.values())].sort();
}

/** Replaces the kept replies of tier writes. The receipts stay, so that a late retry does not store the rows again. */
export async function blankTierReplies(tx: Db, tenantId: string, blank: object): Promise<void> {
  const text = JSON.stringify(blank);
  await tx
    .updateTable('receipts')
    .set({ reply: text })
    .where('tenant_id', '=', tenantId)
    .where('reply', 'like', TIER_REPLY)
    .where('reply', 'not like', ERASURE_REPLY)
    .execute();
  await tx
    .updateTable('jobs')
    .set({ outcome: text })
    .where('tenant_id', '=', tenantId)
    .where('outcome', 'like', TIER_REPLY)
    .where('outcome', 'not like', ERASURE_REPLY)
    .execute();
}
