import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { judge } from '../../guard/policy.ts';
import { isHiddenName } from '../../guard/trino/hidden.ts';
import { newMetadataKey } from '../../iceberg/keys.ts';
import { withOtherNames } from '../../iceberg/read.ts';
import { type Schema, schemaOf } from '../../schema/fields.ts';
import type { DataFile } from '../../schema/table.ts';
import { KEYS } from '../../store/keys.ts';
import { removePrefix } from '../../store/store.ts';
import type { BoundQuery, StoredTable } from '../engine.ts';
import { toFarSql } from './infinity.ts';
import { type Lake, putPassingTable, reader, readInput } from './lake.ts';
import { type Rewrite, rewriteTable } from './rewrite.ts';
import { confuseReader, StandIns } from './stand-ins.ts';

/** A query's tables as Trino is to see them. */
export interface Inputs {
  /** Of each table's Iceberg metadata, where it has any. */
  locations: (string | undefined)[];
  standIns: StandIns;
  /** Some tables are copies, in which a far day stands for infinity. */
  farIsInfinite: boolean;
}

/**
 * Nearly every table is read as it is. The others get other metadata, or other files too, until the call ends.
 * `infinite` are those of the query's tables in which a far day is to stand for infinity.
 */
export async function prepareInputs(
  lake: Lake,
  query: BoundQuery,
  infinite: StoredTable[],
  call: Call,
): Promise<Inputs> {
  const tables = query.tables.map(({ table }) => (table.kind === 'live' ? undefined : table));
  const mentioned = new Set(query.facts.layout?.names.map(({ name }) => name));
  const standIns = new StandIns(
    tables.map((table) => table?.columns ?? []),
    mentioned,
  );
  // A name with a stand-in never reaches Trino. The guard refuses any other that could be a hidden column.
  const specialColumns = [...mentioned].filter((name) => isHiddenName(name) && !standIns.of(name));
  judge({ ...query.facts, tables: [], specialColumns }, []);

  const locate = (table: StoredTable): Promise<string> | string => {
    if (infinite.includes(table)) return copyTable(lake, table, { name: standIns.of, value: toFarSql }, call);
    if (confuseReader(table.columns)) return copyTable(lake, table, { name: standIns.of }, call);
    return standIns.touch(table.columns) ? renameTable(lake, table, standIns, call) : table.metadataUri;
  };
  const locations: Inputs['locations'] = [];
  for (const table of tables) locations.push(table && (await locate(table)));
  return { locations, standIns, farIsInfinite: infinite.length > 0 };
}

/** A table that lasts until the call ends. Its files stay. */
export async function passingTable(lake: Lake, schema: Schema, files: DataFile[], call: Call): Promise<StoredTable> {
  const metadataUri = await putPassingTable(lake.store, passingFolder(lake, call), schemaOf(schema), files);
  return { kind: 'stored', columns: schema.columns, files, metadataUri };
}

/** Files are read by field id, so they need no change. */
async function renameTable(lake: Lake, { metadataUri }: StoredTable, standIns: StandIns, call: Call): Promise<string> {
  const key = newMetadataKey(passingFolder(lake, call), 1);
  await lake.store.put(key, await withOtherNames(metadataUri, reader(lake, call), standIns.of));
  return lake.store.uri(key);
}

async function copyTable(lake: Lake, table: StoredTable, rewrite: Rewrite, call: Call): Promise<string> {
  const { store, workers } = lake;
  const { files, unreadable } = await readInput(lake, table, call);
  if (unreadable) {
    const message = `Trino cannot read a name or a time in a reference table, nor can it be copied: ${unreadable}.`;
    throw new CisternError('bad_data', message, 'Ask the operator to write the table again.');
  }
  const local = await workers.localTable({ ...table, files }, call);
  const copy = await rewriteTable(workers, local, rewrite, call);
  const prefix = passingFolder(lake, call);
  const stored = [];
  for (const { path, ...facts } of copy.files) {
    const key = `${prefix}data/${newId()}.parquet`;
    await store.putFile(key, path, call.signal);
    stored.push({ ...facts, key });
  }
  return putPassingTable(store, prefix, schemaOf(copy), stored);
}

function passingFolder({ store }: Lake, call: Call): string {
  const prefix = `${KEYS.results(call.tenant.id)}${newId()}/`;
  call.defer(() => removePrefix(store, prefix));
  return prefix;
}
