import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import type { StoredResult } from '../../engines/engine.ts';
import { noteWritten } from '../../registry/erasures.ts';
import { readFiles } from '../../registry/files.ts';
import type { Version } from '../../registry/versions.ts';
import type { DataFile, StagedFile, StagedTable } from '../../schema/table.ts';
import { KEYS } from '../../store/keys.ts';
import type { RowSource } from '../../workers/rows.ts';
import type { FilesContext } from '../context.ts';

export type WritableRows = RowSource | StoredResult;

export interface RowsToWrite {
  rows: WritableRows;
  /** The version that they are added to. */
  base?: Version;
  key?: string[];
}

export interface WrittenRows extends Omit<StagedTable, 'files'> {
  files: DataFile[];
  /** Resolves once the files are in the store. */
  stored?: Promise<unknown>;
}

/** Puts rows in the store as files of a dataset. */
export async function writeRows(
  context: FilesContext,
  datasetId: string,
  rows: RowsToWrite,
  call: Call,
): Promise<WrittenRows> {
  const written = await startWritingRows(context, datasetId, rows, call);
  await written.stored;
  return written;
}

/** Returns as soon as the files are known, so that their metadata can go to the store beside them. */
export async function startWritingRows(
  context: FilesContext,
  datasetId: string,
  { rows, base, key }: RowsToWrite,
  call: Call,
): Promise<WrittenRows> {
  if (rows.kind === 'stored' && rows.files && !key && (!base || isDeepStrictEqual(rows.columns, base.columns))) {
    rows.keep();
    noteWritten(
      call,
      datasetId,
      rows.files.map((file) => file.key),
    );
    return { columns: rows.columns, warnings: rows.warnings, files: rows.files, extendsBase: base !== undefined };
  }
  const { registry, store, workers } = context;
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
  const puts: Promise<void>[] = [];
  const startPut = ({ path, ...facts }: StagedFile): DataFile => {
    const fileKey = `${KEYS.table(call.tenant.id, datasetId)}data/${newId()}.parquet`;
    noteWritten(call, datasetId, [fileKey]);
    puts.push(store.putFile(fileKey, path, call.signal));
    return { ...facts, key: fileKey };
  };
  const files = staged.files.map((file) => (typeof file === 'number' ? (held[file] as DataFile) : startPut(file)));
  const stored = Promise.all(puts);
  // A draft may be given up, but its puts must still end before the staging folder goes.
  const ended = Promise.allSettled([stored, ...puts]);
  call.defer(() => ended);
  return { ...staged, files, stored };
}
