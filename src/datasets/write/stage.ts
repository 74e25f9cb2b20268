import { isDeepStrictEqual } from 'node:util';
import type { FileEdits, WriteTarget } from '../../catalog/change.ts';
import { openVersion } from '../../catalog/open.ts';
import type { Call } from '../../common/call.ts';
import type { StoredResult } from '../../engines/engine.ts';
import { noteWritten } from '../../registry/erasures.ts';
import type { Version } from '../../registry/versions.ts';
import type { BaseTable, StagedAppend } from '../../relations/append.ts';
import { NO_COLUMNS } from '../../schema/evolve.ts';
import type { Schema } from '../../schema/fields.ts';
import { schemaOf } from '../../schema/fields.ts';
import type { DataFile } from '../../schema/table.ts';
import type { RowSource } from '../../workers/rows.ts';
import type { FilesContext } from '../context.ts';
import { Shipment } from './shipment.ts';

/** Staging: a worker writes Parquet files, which are then put in the store. Nothing names them until a commit. */

export type WritableRows = RowSource | StoredResult;

/** What a change needs to know of its rows. */
export interface StagedRows {
  schema: Schema;
  files: DataFile[] | FileEdits;
  /** It was worked out from the rows of the latest version, and not only from its columns. */
  readsRows: boolean;
  warnings: string[];
  storing?: Promise<unknown>;
}

/** Rows that take the place of all of a dataset's. */
export async function stageWhole(
  context: FilesContext,
  { id, current }: WriteTarget,
  rows: WritableRows,
  call: Call,
): Promise<StagedRows & { files: DataFile[] }> {
  if (rows.kind === 'stored' && rows.files) {
    return { schema: schemaOf(rows), files: adoptFiles(id, rows, call), readsRows: false, warnings: rows.warnings };
  }
  const input = { ...(await workerInput(context, rows, call)), previous: current && schemaOf(current.head) };
  const staged = await context.workers.run('writeTable', input, call);
  const shipment = new Shipment(context.store, id, call);
  const files = shipment.add(staged.files);
  return { schema: schemaOf(staged), files, readsRows: false, warnings: staged.warnings, storing: shipment.send() };
}

export async function stageAppended(
  context: FilesContext,
  head: Version,
  rows: WritableRows,
  call: Call,
): Promise<StagedRows> {
  if (rows.kind === 'stored' && rows.files && isDeepStrictEqual(rows.columns, head.columns)) {
    const files = { rewrites: [], added: adoptFiles(head.datasetId, rows, call) };
    return { schema: schemaOf(head), files, readsRows: false, warnings: rows.warnings };
  }
  const input = await workerInput(context, rows, call);
  const staged = await onBase(context, head, call, (base) =>
    context.workers.run('stageAppend', { ...input, base }, call),
  );
  const shipment = new Shipment(context.store, head.datasetId, call);
  const [rewritten, added] = [staged.rewritten && shipment.add(staged.rewritten), shipment.add(staged.added)];
  return {
    schema: schemaOf(staged),
    files: rewritten ? [...rewritten, ...added] : { rewrites: [], added },
    readsRows: rewritten !== undefined,
    warnings: staged.warnings,
    storing: shipment.send(),
  };
}

/** A bucket's files are fetched only when a column must widen, which is rare, and needs its stored values. */
export async function onBase<Staged extends StagedAppend>(
  context: FilesContext,
  head: Version | undefined,
  call: Call,
  stage: (base: BaseTable) => Promise<Staged>,
): Promise<Staged> {
  const base = { ...schemaOf(head ?? NO_COLUMNS), sizeBytes: head?.sizeBytes ?? 0, paths: [] };
  if (!head) return stage(base);
  if (context.settings.storeUrl) {
    const staged = await stage(base);
    if (isDeepStrictEqual(staged.columns.slice(0, base.columns.length), base.columns)) return staged;
  }
  const { paths } = await context.workers.localTable(await openVersion(context, head), call);
  return stage({ ...base, paths });
}

export async function workerInput(
  { workers }: FilesContext,
  rows: WritableRows,
  call: Call,
): Promise<{ rows: RowSource; directory: string }> {
  const [readable, directory] = await Promise.all([
    rows.kind === 'stored' ? rows.fetch() : rows,
    workers.stagingFolder(call),
  ]);
  return { rows: readable, directory };
}

function adoptFiles(datasetId: string, { keep, files = [] }: StoredResult, call: Call): DataFile[] {
  keep();
  noteWritten(
    call,
    datasetId,
    files.map(({ key }) => key),
  );
  return files;
}
