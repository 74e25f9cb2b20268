/** What operators do to reference tables. Each is a plain Iceberg table, of which the registry holds only the name. */

import { putTable } from '../../catalog/metadata.ts';
import { fullName } from '../../catalog/reference/schemas.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { wholeTable } from '../../iceberg/table.ts';
import {
  type CatalogEntry,
  dropTable,
  pointTable,
  readOperatorTables,
  type TableIdent,
} from '../../registry/iceberg-catalog.ts';
import type { Db } from '../../registry/tables.ts';
import type { Schema } from '../../schema/fields.ts';
import { schemaOf } from '../../schema/fields.ts';
import type { DataFile } from '../../schema/table.ts';
import { KEYS } from '../../store/keys.ts';
import { removePrefix } from '../../store/store.ts';
import type { RowSource } from '../../workers/rows.ts';
import type { FilesContext } from '../context.ts';

export interface ReferenceContent extends Schema {
  /** The key of the table's own folder. */
  prefix: string;
  files: DataFile[];
}

const OWN_FOLDER = /^reference\/\w+\/\w+-[\da-f]{24}\//;

export async function findReference(db: Db, { namespace, table }: TableIdent): Promise<CatalogEntry | undefined> {
  return (await readOperatorTables(db, [namespace])).find((entry) => entry.table === table);
}

/** Writes rows as Parquet files in a new folder of the store. */
export async function stageReference(
  { store, workers }: FilesContext,
  { namespace, table }: TableIdent,
  rows: RowSource,
  call: Call,
): Promise<ReferenceContent & { warnings: string[] }> {
  const staged = await workers.run('writeTable', { rows, directory: await workers.stagingFolder(call) }, call);
  const prefix = `${KEYS.reference}${namespace}/${table}-${newId()}/`;
  const files: DataFile[] = [];
  for (const { path, ...facts } of staged.files) {
    const key = `${prefix}data/${newId()}.parquet`;
    await store.putFile(key, path, call.signal);
    files.push({ ...facts, key });
  }
  return { prefix, ...schemaOf(staged), files, warnings: staged.warnings };
}

/** Makes `content` the table of that name, in one step. */
export async function publishReference(
  context: FilesContext,
  ident: TableIdent,
  content: ReferenceContent,
  call: Call,
): Promise<void> {
  const { registry, store } = context;
  const { prefix, files } = content;
  const metadataKey = await putTable(store, wholeTable(prefix, schemaOf(content), files, Date.now()));
  const replaced = await registry.write(call, async (tx) => {
    const earlier = await findReference(tx, ident);
    await pointTable(tx, ident, store.uri(metadataKey));
    return earlier;
  });
  if (replaced && ownFolderOf(context, replaced) !== prefix) await removeOwnFiles(context, replaced);
}

export async function dropReference(context: FilesContext, ident: TableIdent, call: Call): Promise<void> {
  const dropped = await context.registry.write(call, async (tx) => {
    const entry = await findReference(tx, ident);
    if (!entry) {
      const hint = '`cistern reference ls` lists them.';
      throw new CisternError('not_found', `There is no reference table "${fullName(ident)}".`, hint);
    }
    await dropTable(tx, ident);
    return entry;
  });
  await removeOwnFiles(context, dropped);
}

/** Files that another engine laid out are left to it, since other tables may share their folder. */
async function removeOwnFiles(context: FilesContext, entry: CatalogEntry): Promise<void> {
  const folder = ownFolderOf(context, entry);
  if (folder) await removePrefix(context.store, folder);
}

function ownFolderOf({ store }: FilesContext, { location }: CatalogEntry): string | undefined {
  return OWN_FOLDER.exec(store.keyOf(location) ?? '')?.[0];
}
