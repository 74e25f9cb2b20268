import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../../common/call.ts';
import type { StoredResult } from '../../engines/engine.ts';
import { noteWritten } from '../../registry/erasures.ts';
import type { BaseTable, StagedAppend } from '../../relations/append.ts';
import { reshape, type Shape, shapeOf, withoutLeftovers } from '../../schema/shape.ts';
import { type DataFile, type StagedTable, totalsOf } from '../../schema/table.ts';
import type { RowSource } from '../../workers/rows.ts';
import type { FilesContext } from '../context.ts';
import type { Draft, StagedRows } from './draft.ts';
import { Shipment } from './shipment.ts';

/** Staging: a worker writes Parquet files, which are then put in the store. Nothing names them until a commit. */

export type WritableRows = RowSource | StoredResult;

export type StagedWhole = StagedRows & { files: DataFile[] };

/** Rows that take the place of all of a draft's. `sortBy` is a new order for it. */
export async function stageWhole(
  context: FilesContext,
  draft: Omit<Draft, 'files'>,
  rows: WritableRows,
  sortBy: string[] | undefined,
  call: Call,
): Promise<StagedWhole> {
  if (rows.kind === 'stored' && rows.files) {
    const shape = withoutLeftovers(reshape(draft, rows, sortBy));
    if (shape.traits.sortBy.length === 0)
      return { shape, files: adoptFiles(draft.datasetId, rows, call), warnings: rows.warnings };
  }
  const input = { ...(await workerInput(context, rows, call)), previous: shapeOf(draft), sortBy };
  return shipTable(context, draft.datasetId, await context.workers.run('writeTable', input, call), call);
}

export function shipTable({ store }: FilesContext, datasetId: string, staged: StagedTable, call: Call): StagedWhole {
  const shipment = new Shipment(store, datasetId, call);
  const files = shipment.add(staged.files);
  return { shape: shapeOf(staged), files, warnings: staged.warnings, storing: shipment.send() };
}

/** A draft's own rows in new files, which follow from the shape `previous`. */
export async function stageAnew(
  context: FilesContext,
  draft: Draft,
  previous: Shape,
  sortBy: string[] | undefined,
  call: Call,
): Promise<StagedWhole> {
  const rows = { kind: 'table' as const, table: await context.workers.localTable(draft, call) };
  return stageWhole(context, { ...draft, ...shapeOf(previous) }, rows, sortBy, call);
}

export async function stageAppended(
  context: FilesContext,
  draft: Draft,
  rows: WritableRows,
  call: Call,
): Promise<StagedRows> {
  const fitsAsItIs = rows.kind === 'stored' && rows.files && isDeepStrictEqual(rows.columns, draft.columns);
  if (fitsAsItIs && draft.traits.sortBy.length === 0) {
    const added = adoptFiles(draft.datasetId, rows, call);
    const changed = { inserted: totalsOf(added).rowCount };
    return { shape: shapeOf(draft), files: { rewrites: [], added }, changed, warnings: rows.warnings };
  }
  const input = await workerInput(context, rows, call);
  const staged = await onBase(context, draft, call, (base) =>
    context.workers.run('stageAppend', { ...input, base }, call),
  );
  const shipment = new Shipment(context.store, draft.datasetId, call);
  const [rewritten, added] = [staged.rewritten && shipment.add(staged.rewritten), shipment.add(staged.added)];
  return {
    shape: shapeOf(staged),
    files: rewritten ? [...rewritten, ...added] : { rewrites: [], added },
    changed: { inserted: totalsOf(added).rowCount },
    warnings: staged.warnings,
    storing: shipment.send(),
  };
}

/** A bucket's files are fetched only when a column must widen, which is rare, and needs its stored values. */
export async function onBase<Staged extends StagedAppend>(
  context: FilesContext,
  draft: Draft,
  call: Call,
  stage: (base: BaseTable) => Promise<Staged>,
): Promise<Staged> {
  if (context.settings.storeUrl) {
    const staged = await stage(await localPart(context, draft, [], call));
    if (isDeepStrictEqual(staged.columns.slice(0, draft.columns.length), draft.columns)) return staged;
  }
  return stage(await localPart(context, draft, draft.files, call));
}

/** Some files of a draft, as a worker needs them to write others in their place. */
export async function localPart(
  { workers }: FilesContext,
  draft: Draft,
  files: DataFile[],
  call: Call,
): Promise<BaseTable> {
  const { paths } = await workers.localTable({ columns: draft.columns, files }, call);
  return { ...shapeOf(draft), paths, sizeBytes: totalsOf(draft.files).sizeBytes };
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
