/** Where rows have been copied to. Lineage tells while it is kept, and the `copies` table tells the rest. */
import { newId } from '../common/ids.ts';
import { type Db, inBatches, type Tables } from './tables.ts';

type Copy = Pick<Tables['copies'], 'source' | 'source_version' | 'holder' | 'holder_version' | 'domain'>;

type Lineage = Tables['lineage'];

/** After these, a version holds nothing of the one before, unless it read it. */
const FRESH_STARTS = ['create', 'replace'];

export interface Holders {
  datasets: { name: string; forgotten: boolean }[];
  tiers: { table: string; domain: string; copiedAt: number }[];
}

export function isTierTable(source: string): boolean {
  return /^(hot|warm|graph)\.\w+$/.test(source);
}

/** For the transaction that deletes a dataset's lineage up to version `last`: the rows may have gone further. */
export async function keepCopiesOfLineage(tx: Db, id: string, last: number): Promise<void> {
  const rows = await lineageOf(tx)
    .select('tenant_id')
    .where('child_id', '=', id)
    .where('child_version', '<=', last)
    .execute();
  const [first] = rows;
  if (first) await addCopies(tx, first.tenant_id, id, rows.flatMap(copyOf));
}

/** `sources` are datasets, by id, or tier tables, which have version 0. */
export function addTierCopies(
  tx: Db,
  tenantId: string,
  sources: { source: string; version: number }[],
  { table, domain }: { table: string; domain: string },
): Promise<void> {
  const target = { holder: table, holder_version: 0, domain: JSON.stringify(domain) };
  return addCopies(
    tx,
    tenantId,
    table,
    sources.map(({ source, version }) => ({ source, source_version: version, ...target })),
  );
}

/** What has been copied into a domain of a tier table. */
export function readTierSources(
  db: Db,
  tenantId: string,
  { table, domain }: { table: string; domain: string },
): Promise<{ source: string; version: number }[]> {
  return db
    .selectFrom('copies')
    .select(['source', 'source_version as version'])
    .where((eb) => eb.and({ tenant_id: tenantId, holder: table, domain: JSON.stringify(domain) }))
    .execute();
}

/** The rows stay, since they still lead to what was derived from the tables. */
export async function forgetCopiesIn(tx: Db, tenantId: string, tables: string[], domain: string): Promise<void> {
  await tx
    .updateTable('copies')
    .set({ domain: null })
    .where((eb) => eb.and({ tenant_id: tenantId, domain: JSON.stringify(domain) }))
    .where('holder', 'in', tables)
    .execute();
}

/** All that may hold rows of `sources`, at any distance. A copy of the `kept` version does not count. */
export async function readHolders(
  db: Db,
  tenantId: string,
  sources: string[],
  kept?: { id: string; version: number },
): Promise<Holders> {
  const lineage = await lineageOf(db).where('tenant_id', '=', tenantId).execute();
  const recorded = await db.selectFrom('copies').selectAll().where('tenant_id', '=', tenantId).execute();
  const bySource = new Map<string, (Copy & { copied_at?: number })[]>();
  for (const copy of [...lineage.flatMap(copyOf), ...recorded]) {
    bySource
      .set(copy.source, bySource.get(copy.source) ?? [])
      .get(copy.source)
      ?.push(copy);
  }
  const followed = sources
    .flatMap((source) => bySource.get(source) ?? [])
    .filter((copy) => copy.source !== kept?.id || copy.source_version < kept.version);
  const [seen, newest, tiers] = [new Set(sources), new Map<string, number>(), [] as Holders['tiers']];
  for (const { holder, holder_version: version, domain, copied_at: copiedAt = 0 } of followed) {
    if (domain !== null) tiers.push({ table: holder, domain: JSON.parse(domain), copiedAt });
    else if (!sources.includes(holder)) newest.set(holder, Math.max(version, newest.get(holder) ?? 0));
    if (!seen.has(holder)) for (const onward of bySource.get(holder) ?? []) followed.push(onward);
    seen.add(holder);
  }
  return { datasets: await stillHolding(db, newest), tiers };
}

/** `newest` gives the last version of each dataset that took the rows in. */
async function stillHolding(db: Db, newest: Map<string, number>): Promise<Holders['datasets']> {
  const holders: Holders['datasets'] = [];
  for (const ids of inBatches([...newest.keys()])) {
    const oldestKept = await db
      .selectFrom('datasets')
      .innerJoin('versions', 'versions.dataset_id', 'datasets.id')
      .select(['id', 'name', 'live_name', 'versions.version', 'operation'])
      .where('id', 'in', ids)
      .where('versions.version', '=', (eb) =>
        eb
          .selectFrom('versions as kept')
          .select((kept) => kept.fn.min('kept.version').as('oldest'))
          .whereRef('kept.dataset_id', '=', 'datasets.id'),
      )
      .execute();
    const selfReaders = await db
      .selectFrom('lineage')
      .select(['child_id', 'child_version'])
      .where('child_id', 'in', ids)
      .whereRef('child_id', '=', 'parent_id')
      .execute();
    for (const { id, name, live_name: liveName, version, operation } of oldestKept) {
      const readItself = selfReaders.some((row) => row.child_id === id && row.child_version === version);
      const isRid = version > (newest.get(id) ?? 0) && FRESH_STARTS.includes(operation) && !readItself;
      if (!isRid) holders.push({ name, forgotten: liveName === null });
    }
  }
  return holders;
}

function lineageOf(db: Db) {
  return db.selectFrom('lineage').innerJoin('datasets', 'datasets.id', 'lineage.child_id').selectAll('lineage');
}

/** Nothing for a reference table, which no tenant can erase. */
function copyOf({ child_id, child_version, written_name, parent_id, parent_version }: Lineage): Copy[] {
  const source = parent_id ?? written_name.toLowerCase();
  if (source === child_id || (parent_id === null && !isTierTable(source))) return [];
  return [
    { source, source_version: parent_version ?? 0, holder: child_id, holder_version: child_version, domain: null },
  ];
}

/** One row for each source and domain, however often rows went that way. */
async function addCopies(tx: Db, tenantId: string, holder: string, copies: Copy[]): Promise<void> {
  const own = { tenant_id: tenantId, holder };
  const known = await tx
    .selectFrom('copies')
    .selectAll()
    .where((eb) => eb.and(own))
    .execute();
  const keyOf = ({ source, domain }: Copy): string => `${source} ${domain}`;
  const [rows, changed] = [new Map(known.map((row) => [keyOf(row), row])), new Set<Tables['copies']>()];
  for (const copy of copies) {
    const row = rows.get(keyOf(copy)) ?? { ...copy, ...own, id: newId(), copied_at: 0 };
    row.source_version = Math.min(row.source_version, copy.source_version);
    row.holder_version = Math.max(row.holder_version, copy.holder_version);
    row.copied_at = Date.now();
    rows.set(keyOf(copy), row);
    changed.add(row);
  }
  for (const batch of inBatches([...changed], 100)) {
    await tx
      .deleteFrom('copies')
      .where(
        'id',
        'in',
        batch.map(({ id }) => id),
      )
      .execute();
    await tx.insertInto('copies').values(batch).execute();
  }
}
