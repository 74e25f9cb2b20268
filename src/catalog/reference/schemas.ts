import { matchesName } from '../../common/access.ts';
import { type CatalogEntry, readOperatorTables } from '../../registry/iceberg-catalog.ts';
import type { Settings } from '../../settings/settings.ts';
import type { CatalogContext } from '../context.ts';

/** Tenants' namespaces, query slots, and the schemas that Cistern's SQL or an engine gives another meaning. */
const RESERVED = /^(?:t_.*|q\d+|scratch|hot|warm|graph|main|memory|system|temp|information_schema|pg_catalog)$/;

/** Other engines share these names, and agree only on ASCII in lower case. */
export function isPlainName(name: string): boolean {
  return /^[a-z][a-z\d_]{0,127}$/.test(name);
}

export function canBeReference(schema: string): boolean {
  return isPlainName(schema) && !RESERVED.test(schema);
}

export function isReferenceSchema({ referenceSchemas }: Settings, schema: string): boolean {
  return canBeReference(schema) && referenceSchemas.some((pattern) => matchesName(pattern.toLowerCase(), schema));
}

/** The tables that every tenant may read. Other engines write them too, so the list is never cached. */
export async function referenceTables({ settings, registry }: CatalogContext): Promise<CatalogEntry[]> {
  const tables = await readOperatorTables(registry.db);
  return tables.filter(({ namespace, table }) => isReferenceSchema(settings, namespace) && isPlainName(table));
}

export function fullName({ namespace, table }: Pick<CatalogEntry, 'namespace' | 'table'>): string {
  return `${namespace}.${table}`;
}
