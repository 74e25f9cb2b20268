import type { WriteTarget } from '../../catalog/change.ts';
import type { Call } from '../../common/call.ts';
import { listNames } from '../../common/text.ts';
import { mayShareValues } from '../../iceberg/prune.ts';
import { readFiles } from '../../registry/files.ts';
import { schemaOf } from '../../schema/fields.ts';
import type { FileFacts } from '../../schema/table.ts';
import { totalsOf } from '../../schema/table.ts';
import type { FilesContext } from '../context.ts';
import { Shipment } from './shipment.ts';
import type { StagedRows, WritableRows } from './stage.ts';
import { onBase, workerInput } from './stage.ts';

/** Updates the rows that match by key, and adds the others. Only files whose bounds allow a match are read. */
export async function stageUpserted(
  context: FilesContext,
  { id, current }: WriteTarget,
  rows: WritableRows,
  key: string[],
  call: Call,
): Promise<StagedRows> {
  const { registry, store, workers } = context;
  const head = current?.head;
  const input = await workerInput(context, rows, call);
  const staged = await onBase(context, head, call, (base) => workers.run('stageUpsert', { ...input, base, key }, call));
  const { columns, rewritten } = staged;
  const keyColumns = staged.key.flatMap((index) => columns[index] ?? []);
  const mayMatch = (file: FileFacts): boolean => staged.added.some((added) => mayShareValues(keyColumns, file, added));
  const candidates = head && !rewritten ? (await readFiles(registry.db, head)).filter(mayMatch) : [];
  const paths =
    rewritten?.map(({ path }) => path) ?? (await workers.localTable({ columns, files: candidates }, call)).paths;
  const table = { columns, paths, sizeBytes: head?.sizeBytes ?? 0 };
  const { rewrites, added, updatedRows } =
    paths.length > 0
      ? await workers.run('upsertRows', { directory: input.directory, table, staged }, call)
      : { rewrites: [], added: staged.added, updatedRows: 0 };

  const shipment = new Shipment(store, id, call);
  const updated = rewritten?.flatMap(
    (file, index) => rewrites.find(({ replaces }) => replaces[0] === index)?.files ?? file,
  );
  const files = updated
    ? shipment.add([...updated, ...added])
    : { rewrites: shipment.addRewrites(rewrites, candidates), added: shipment.add(added) };
  const absent = columns.filter((_, index) => staged.offered[index] === -1).map(({ name }) => name);
  const kept = updatedRows > 0 && absent.length > 0 ? ` Updated rows keep their ${listNames(absent)}.` : '';
  const summary = head ? [`${updatedRows} row(s) were updated and ${totalsOf(added).rowCount} added.${kept}`] : [];
  return {
    schema: schemaOf(staged),
    files,
    readsRows: true,
    warnings: [...staged.warnings, ...summary],
    storing: shipment.send(),
  };
}
