import type { Dialect } from '../../common/dialect.ts';
import { DIALECT_NAMES } from '../../common/dialect.ts';
import { CisternError } from '../../common/errors.ts';
import { didYouMean } from '../../common/text.ts';
import type { StoredTable } from '../../engines/engine.ts';
import type { TableRequest } from '../../guard/policy.ts';
import { type ForeignSchema, type ForeignTable, type GetObject, readSchema, readTable } from '../../iceberg/read.ts';
import type { CatalogEntry } from '../../registry/iceberg-catalog.ts';
import { KEYS } from '../../store/keys.ts';
import type { Store } from '../../store/store.ts';
import type { CatalogContext } from '../context.ts';
import { fullName } from './schemas.ts';

export const DISCOVER_HINT = 'discover_reference_data lists the reference tables.';

/** Gives the store key of a location in a table's metadata. */
export type Locate = (uri: string) => string | undefined;

export function findReferenceTable(
  references: CatalogEntry[],
  { schema, name, version }: TableRequest,
  dialect: Dialect | undefined,
): CatalogEntry {
  const entry = references.find(({ namespace, table }) => namespace === schema && table === name);
  const [written, prefix] = [`${schema}.${name}`, dialect ? `${DIALECT_NAMES[dialect]} SQL error:` : 'In the catalog,'];
  if (!entry) {
    const hint = didYouMean(written, references.map(fullName)) + DISCOVER_HINT;
    throw new CisternError('not_found', `${prefix} there is no reference table "${written}".`, hint);
  }
  if (version === undefined) return entry;
  throw new CisternError('sql_error', `${prefix} a reference table has no versions.`, `Write ${written} alone.`);
}

export async function openReference(
  context: CatalogContext,
  entry: CatalogEntry,
  dialect: Dialect,
): Promise<StoredTable> {
  const table = { kind: 'stored', foreign: true, metadataUri: entry.location } as const;
  // Trino follows the metadata itself, and applies delete files.
  if (dialect === 'trino') return { ...table, columns: (await schemaOfReference(context, entry)).columns, files: [] };
  const { columns, files, unreadable } = await tableOfReference(context, entry);
  if (unreadable) throw cannotRead(entry, `DuckDB would misread it, since ${unreadable}`);
  const keyed = files.map(({ uri, rowCount }) => ({ key: referenceKey(entry, context.store.keyOf(uri)), rowCount }));
  return { ...table, columns, files: keyed };
}

export async function schemaOfReference(
  { caches, store }: CatalogContext,
  entry: CatalogEntry,
): Promise<ForeignSchema> {
  const schema =
    caches.referenceSchemas.get(entry.location) ?? (await readSchema(entry.location, reader(store, entry)));
  caches.referenceSchemas.set(entry.location, schema);
  return schema;
}

export async function tableOfReference({ caches, store }: CatalogContext, entry: CatalogEntry): Promise<ForeignTable> {
  const table = caches.referenceTables.get(entry.location) ?? (await readTable(entry.location, reader(store, entry)));
  caches.referenceTables.set(entry.location, table);
  return table;
}

export function reader(store: Store, entry: CatalogEntry, locate: Locate = (uri) => store.keyOf(uri)): GetObject {
  return async (uri) =>
    (await store.get(referenceKey(entry, locate(uri)))) ?? Promise.reject(cannotRead(entry, 'a file of it is missing'));
}

/** Whatever a table's metadata says, it cannot lead a reader to a tenant's files. */
export function referenceKey(entry: CatalogEntry, key: string | undefined): string {
  if (key?.startsWith(KEYS.reference)) return key;
  throw cannotRead(entry, `it has files outside the store's ${KEYS.reference} folder`);
}

function cannotRead(entry: CatalogEntry, cause: string): CisternError {
  return new CisternError(
    'bad_data',
    `The reference table "${fullName(entry)}" cannot be read: ${cause}.`,
    'Ask the operator to write it again, for example with `cistern reference load --replace`.',
  );
}
