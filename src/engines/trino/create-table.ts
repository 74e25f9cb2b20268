import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import { quoteText } from '../../common/sql.ts';
import { readTable } from '../../iceberg/read.ts';
import { CATALOG_NAME, readOperatorTables } from '../../registry/iceberg-catalog.ts';
import type { Db } from '../../registry/tables.ts';
import { childrenOf } from '../../schema/types.ts';
import { removePrefix, type Store } from '../../store/store.ts';
import type { Workers } from '../duckdb/workers.ts';
import type { StoredResult } from '../engine.ts';
import { storableResult } from './conversions.ts';
import type { SlotQuery } from './slot-query.ts';
import type { Slot } from './slots.ts';

export interface Lake {
  db: Db;
  store: Store;
  workers: Workers;
}

export interface Creation {
  query: SlotQuery;
  slot: Slot;
  ordered: boolean;
  /** The store prefix to write below. */
  folder: string;
}

/** Has Trino write a query's result as Parquet files. No catalog row names them once the slot is given back. */
export async function createTable({ db, store, workers }: Lake, creation: Creation, call: Call): Promise<StoredResult> {
  const { query, slot, ordered } = creation;
  const described = await query.finish({ before: 'SELECT * FROM (', after: ') LIMIT 0' });
  const { columns, expressions, warnings } = storableResult(described);

  const prefix = `${creation.folder}${newId()}/`;
  let kept = false;
  call.defer(() => removePrefix(store, kept ? `${prefix}metadata/` : prefix));
  // Several writers share the rows, so their order goes with them as a number.
  const selected = ordered ? [...expressions, 'row_number() OVER ()'] : expressions;
  const table = `${CATALOG_NAME}.${slot.schema}.${slot.output} (${selected.map((_, index) => `c${index}`).join(', ')})`;
  const properties = `format = 'PARQUET', location = ${quoteText(store.uri(prefix).slice(0, -1))}`;
  const create = query.select(selected, columns.length, `CREATE TABLE ${table} WITH (${properties}) AS `);
  const session = { ...create.session, [`${CATALOG_NAME}.collect_extended_statistics_on_write`]: 'false' };
  await query.finish({ ...create, session, writes: true });

  const entry = (await readOperatorTables(db, [slot.schema])).find(({ table: name }) => name === slot.output);
  if (!entry) throw new Error("Trino's catalog is not this registry.");
  const keyOf = (uri: string): string => {
    const key = store.keyOf(uri);
    if (!key?.startsWith(prefix)) throw new Error(`Trino wrote ${uri}, which is outside the result's folder.`);
    return key;
  };
  const written = await readTable(entry.location, async (uri) => {
    return (await store.get(keyOf(uri))) ?? Promise.reject(new Error(`Trino's file ${uri} is not in the store.`));
  });
  const files = written.files.map(({ uri, ...facts }) => ({ ...facts, key: keyOf(uri) }));
  return {
    kind: 'stored',
    columns,
    warnings,
    // Trino numbers nested fields in another order than datasets do.
    files: ordered || columns.some(({ type }) => childrenOf(type).length > 0) ? undefined : files,
    keep: () => {
      kept = true;
    },
    fetch: async () => {
      const state = { ...written, fileKeys: files.map(({ key }) => key), metadataUri: entry.location };
      return { kind: 'result', table: await workers.localTable(state, call), columns, warnings };
    },
  };
}
