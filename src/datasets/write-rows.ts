import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../common/call.ts';
import { newId } from '../common/ids.ts';
import type { Rows } from '../engines/duckdb/rows.ts';
import type { StoredResult } from '../engines/engine.ts';
import { readFiles } from '../registry/files.ts';
import type { Version } from '../registry/versions.ts';
import type { DataFile, StagedFile, StagedTable } from '../schema/table.ts';
import { KEYS } from '../store/keys.ts';
import type { Services } from './services.ts';

export type WritableRows = Rows | StoredResult;

export interface RowsToWrite {
  rows: WritableRows;
  /** The version that they are added to. */
  base?: Version;
  key?: string[];
}

/** Puts rows in the store as files of a dataset. */
export async function writeRows(
  services: Services,
  datasetId: string,
  { rows, base, key }: RowsToWrite,
  call: Call,
): Promise<Omit<StagedTable, 'files'> & { files: DataFile[] }> {
  if (rows.kind === 'stored' && rows.files && !key && (!base || isDeepStrictEqual(rows.columns, base.columns))) {
    rows.keep();
    return { columns: rows.columns, warnings: rows.warnings, files: rows.files, extendsBase: base !== undefined };
  }
  const { registry, store, workers } = services;
  const held = base ? await readFiles(registry.db, base) : [];
  const [readable, directory, paths] = await Promise.all([
    rows.kind === 'stored' ? rows.fetch() : rows,
    workers.stagingFolder(call),
    store.localPaths(
      held.map((file) => file.key),
      call,
    ),
  ]);
  const input = { rows: readable, directory, base: base && { columns: base.columns, paths } };
  const staged = await (key
    ? workers.run('upsertTable', { ...input, key }, call)
    : workers.run('writeTable', input, call));
  const files = staged.files.map((file) =>
    typeof file === 'number' ? (held[file] as DataFile) : storeFile(services, datasetId, file, call),
  );
  return { ...staged, files: await Promise.all(files) };
}

async function storeFile(
  { store }: Services,
  datasetId: string,
  { path, ...facts }: StagedFile,
  call: Call,
): Promise<DataFile> {
  const key = `${KEYS.table(call.tenant.id, datasetId)}data/${newId()}.parquet`;
  await store.putFile(key, path, call.signal);
  return { ...facts, key };
}
