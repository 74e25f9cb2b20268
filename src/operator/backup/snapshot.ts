import { canBeReference } from '../../catalog/reference/schemas.ts';
import { type CatalogEntry, readOperatorTables } from '../../registry/iceberg-catalog.ts';
import type { Db, Tables } from '../../registry/tables.ts';

/** The other tables hold work in flight, caches, secrets, or what a restore derives from these. */
export const SNAPSHOT_TABLES = [
  'tenants',
  'datasets',
  'versions',
  'data_files',
  'lineage',
  'receipts',
  'tier_tables',
  'copies',
  'audit_keys',
  'arrivals',
] as const;

export type RegistryCopy = { [Name in (typeof SNAPSHOT_TABLES)[number]]: Tables[Name][] } & {
  reference_tables: CatalogEntry[];
};

/** The registry at one instant. Nothing slow happens in the transaction, because on SQLite all calls wait for it. */
export function readSnapshot(db: Db): Promise<RegistryCopy> {
  const transaction = db.transaction().setIsolationLevel('repeatable read');
  return transaction.execute(async (tx) => {
    const tables: Record<string, object[]> = {};
    for (const name of SNAPSHOT_TABLES) tables[name] = await tx.selectFrom(name).selectAll().execute();
    return { ...tables, reference_tables: await readReferenceTables(tx) } as RegistryCopy;
  });
}

export async function readReferenceTables(db: Db): Promise<CatalogEntry[]> {
  return (await readOperatorTables(db)).filter(({ namespace }) => canBeReference(namespace));
}

/** Tenants do not count, since any call makes one. */
export async function isEmpty(db: Db): Promise<boolean> {
  for (const table of ['datasets', 'tier_tables'] as const) {
    if (await db.selectFrom(table).select('name').limit(1).executeTakeFirst()) return false;
  }
  return (await readReferenceTables(db)).length === 0;
}
