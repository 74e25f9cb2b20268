import { canBeReference } from '../../catalog/reference/schemas.ts';
import { type CatalogEntry, readOperatorTables } from '../../registry/iceberg-catalog.ts';
import { tablesWith } from '../../registry/table-roles.ts';
import type { Db, Tables } from '../../registry/tables.ts';

export const BACKED_UP = tablesWith('dataset', 'tenant', 'install');

/** The audit record can be large, so it is read afterwards, page by page. */
export type RegistryCopy = { [Name in Exclude<(typeof BACKED_UP)[number], 'audit'>]: Tables[Name][] } & {
  reference_tables: CatalogEntry[];
};

/** The registry at one instant. Nothing slow happens in the transaction, because on SQLite all calls wait for it. */
export function readRegistryCopy(db: Db): Promise<RegistryCopy> {
  const transaction = db.transaction().setIsolationLevel('repeatable read');
  return transaction.execute(async (tx) => {
    const tables: Record<string, object[]> = {};
    for (const name of BACKED_UP.filter((table) => table !== 'audit'))
      tables[name] = await tx.selectFrom(name).selectAll().execute();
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
