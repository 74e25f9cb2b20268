import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { type GetObject, readTable } from '../../iceberg/read.ts';
import { renderTable, wholeTable } from '../../iceberg/table.ts';
import type { Db } from '../../registry/tables.ts';
import type { Schema } from '../../schema/fields.ts';
import type { DataFile } from '../../schema/table.ts';
import { KEYS } from '../../store/keys.ts';
import type { Store } from '../../store/store.ts';
import type { Workers } from '../../workers/workers.ts';
import type { StoredTable } from '../engine.ts';

/** What Cistern and Trino share, and the workers that can read it. */
export interface Lake {
  db: Db;
  store: Store;
  workers: Workers;
}

/** Writes the metadata of a table that lasts for one call, and gives its location. */
export async function putPassingTable(
  store: Store,
  prefix: string,
  schema: Schema,
  files: DataFile[] = [],
): Promise<string> {
  // Iceberg refuses a commit that seems older than the table, as it would if Trino's clock were behind.
  const table = wholeTable(prefix, schema, files, 1);
  const { metadataKey, objects } = renderTable(table, (key) => store.uri(key));
  await Promise.all(objects.map(({ key, bytes }) => store.put(key, bytes)));
  return store.uri(metadataKey);
}

/** A query's table as its metadata has it, since a reference table comes without its files. */
export async function readInput(
  lake: Lake,
  { metadataUri, foreign }: StoredTable,
  call: Call,
): Promise<{ files: DataFile[]; unreadable?: string }> {
  const { files, unreadable } = await readTable(metadataUri, reader(lake, call));
  // A dataset's files always match its nested columns, whatever its earlier schemas were.
  if (foreign && unreadable) return { unreadable, files: [] };
  return { files: files.map(({ uri, ...facts }) => ({ ...facts, key: ownKey(lake, uri, call) })) };
}

export function reader(lake: Lake, call: Call): GetObject {
  return async (uri) => {
    const bytes = await lake.store.get(ownKey(lake, uri, call));
    if (bytes) return bytes;
    throw new CisternError('conflict', 'A table was removed while this call was reading it.', 'Call again.');
  };
}

/** Whatever a table's metadata says, it cannot lead to another tenant's files. */
function ownKey({ store }: Lake, uri: string, { tenant }: Call): string {
  const key = store.keyOf(uri);
  if (key?.startsWith(KEYS.reference) || key?.startsWith(KEYS.tenant(tenant.id))) return key;
  const message = `A reference table has files outside the store's ${KEYS.reference} folder.`;
  throw new CisternError('bad_data', message, 'Ask the operator to write the table again.');
}
