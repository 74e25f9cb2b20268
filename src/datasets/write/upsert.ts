import type { Call } from '../../common/call.ts';
import { listNames } from '../../common/text.ts';
import { mayShareValues } from '../../iceberg/prune.ts';
import { shapeOf } from '../../schema/shape.ts';
import type { FileFacts } from '../../schema/table.ts';
import { totalsOf } from '../../schema/table.ts';
import type { FilesContext } from '../context.ts';
import type { Draft, StagedRows } from './draft.ts';
import { Shipment } from './shipment.ts';
import type { WritableRows } from './stage.ts';
import { onBase, workerInput } from './stage.ts';

/** Updates the rows that match by key, and adds the others. Only files whose bounds allow a match are read. */
export async function stageUpserted(
  context: FilesContext,
  draft: Draft,
  rows: WritableRows,
  key: string[],
  call: Call,
): Promise<StagedRows> {
  const { store, workers } = context;
  const input = await workerInput(context, rows, call);
  const staged = await onBase(context, draft, call, (base) =>
    workers.run('stageUpsert', { ...input, base, key }, call),
  );
  const { columns, rewritten } = staged;
  const keyColumns = staged.key.flatMap((index) => columns[index] ?? []);
  const mayMatch = (file: FileFacts): boolean => staged.added.some((added) => mayShareValues(keyColumns, file, added));
  const candidates = rewritten ? [] : draft.files.filter(mayMatch);
  const paths =
    rewritten?.map(({ path }) => path) ?? (await workers.localTable({ columns, files: candidates }, call)).paths;
  const table = { columns, paths, sizeBytes: totalsOf(draft.files).sizeBytes, traits: draft.traits };
  const { rewrites, added, updatedRows } =
    paths.length > 0
      ? await workers.run('upsertRows', { directory: input.directory, table, staged }, call)
      : { rewrites: [], added: staged.added, updatedRows: 0 };

  const shipment = new Shipment(store, draft.datasetId, call);
  const updated = rewritten?.flatMap(
    (file, index) => rewrites.find(({ replaces }) => replaces[0] === index)?.files ?? file,
  );
  const files = updated
    ? shipment.add([...updated, ...added])
    : { rewrites: shipment.addRewrites(rewrites, candidates), added: shipment.add(added) };
  const absent = columns.filter((_, index) => staged.offered[index] === -1).map(({ name }) => name);
  const kept = updatedRows > 0 && absent.length > 0 ? ` Updated rows keep their ${listNames(absent)}.` : '';
  const inserted = totalsOf(added).rowCount;
  const summary = draft.columns.length > 0 ? [`${updatedRows} row(s) were updated and ${inserted} added.${kept}`] : [];
  return {
    shape: shapeOf(staged),
    files,
    changed: { inserted, updated: updatedRows },
    warnings: [...staged.warnings, ...summary],
    storing: shipment.send(),
  };
}
