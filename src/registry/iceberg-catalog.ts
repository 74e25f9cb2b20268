import type { Db } from './tables.ts';

export const CATALOG_NAME = 'cistern';

export interface TableIdent {
  namespace: string;
  table: string;
}

/** A dataset's Iceberg name. `scratch.tmp` lies in a namespace beside the tenant's own. */
export function identOf(tenantId: string, name: string): TableIdent {
  const parts = name.split('.');
  return { table: parts.pop() ?? name, namespace: ['t', tenantId, ...parts].join('_') };
}

export async function pointTable(tx: Db, { namespace, table }: TableIdent, location: string): Promise<void> {
  const { numUpdatedRows } = await tx
    .updateTable('iceberg_tables')
    // In this order, because MySQL lets each assignment see the one before.
    .set((eb) => ({ previous_metadata_location: eb.ref('metadata_location'), metadata_location: location }))
    .where((eb) => eb.and({ catalog_name: CATALOG_NAME, table_namespace: namespace, table_name: table }))
    .executeTakeFirst();
  if (numUpdatedRows > 0n) return;
  await addNamespace(tx, namespace);
  await tx
    .insertInto('iceberg_tables')
    .values({
      catalog_name: CATALOG_NAME,
      table_namespace: namespace,
      table_name: table,
      metadata_location: location,
      iceberg_type: 'TABLE',
    })
    .execute();
}

export async function dropTable(tx: Db, { namespace, table }: TableIdent): Promise<void> {
  await tx
    .deleteFrom('iceberg_tables')
    .where((eb) => eb.and({ catalog_name: CATALOG_NAME, table_namespace: namespace, table_name: table }))
    .execute();
}

export async function addNamespace(tx: Db, namespace: string): Promise<void> {
  const key = { catalog_name: CATALOG_NAME, namespace, property_key: 'exists' };
  const found = tx
    .selectFrom('iceberg_namespace_properties')
    .select('namespace')
    .where((eb) => eb.and(key));
  if (await found.executeTakeFirst()) return;
  await tx
    .insertInto('iceberg_namespace_properties')
    .values({ ...key, property_value: 'true' })
    .execute();
}

export interface CatalogEntry extends TableIdent {
  location: string;
}

/** The tables that belong to no tenant, in order. With `namespaces`, only theirs. */
export async function readOperatorTables(db: Db, namespaces?: string[]): Promise<CatalogEntry[]> {
  return (
    db
      .selectFrom('iceberg_tables')
      .select(['table_namespace as namespace', 'table_name as table', 'metadata_location as location'])
      .where('catalog_name', '=', CATALOG_NAME)
      // Two ranges of the key, which skip every namespace that starts with `t_` without reading it.
      .where((eb) => eb('table_namespace', '<', 't_').or('table_namespace', '>=', 't`'))
      .$if(namespaces !== undefined, (query) => query.where('table_namespace', 'in', namespaces ?? []))
      .where('metadata_location', 'is not', null)
      .where((eb) => eb('iceberg_type', 'is', null).or('iceberg_type', '=', 'TABLE'))
      .orderBy('table_namespace')
      .orderBy('table_name')
      .$narrowType<{ location: string }>()
      .execute()
  );
}
