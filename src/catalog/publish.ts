import { isNarrowed } from '../common/access.ts';
import type { Call } from '../common/call.ts';
import { type Dataset, findDataset, findExpired, findForgotten, saveDataset } from '../registry/datasets.ts';
import { noteWritten } from '../registry/erasures.ts';
import { placeFiles, readFiles, swapFiles } from '../registry/files.ts';
import { dropTable, identOf, pointTable } from '../registry/iceberg-catalog.ts';
import { addParents, type Parent } from '../registry/lineage.ts';
import { loseSource } from '../registry/staleness.ts';
import type { Db } from '../registry/tables.ts';
import { addVersion, type Operation, type Origin } from '../registry/versions.ts';
import type { DataFile } from '../schema/table.ts';
import type { Column } from '../schema/types.ts';
import type { CommitContext } from './context.ts';
import { type DatasetReply, dependentsOf, describeDataset } from './describe.ts';
import { checkDatasetCount } from './limits/dataset-count.ts';
import { updateLineage } from './lineage.ts';
import { writeMetadata } from './metadata.ts';
import { describeSchemaChange } from './schema-change.ts';
import { expiryOf } from './scratch.ts';

/** The dataset that a write is for. */
export interface WriteTarget {
  id: string;
  name: string;
  /** Absent when the write creates it. Only a restore has a forgotten one. */
  current?: Dataset;
}

/** The next version of a dataset. */
export interface Change {
  operation: Operation;
  origin: Origin;
  parents: Parent[];
  columns: Column[];
  files(current: DataFile[]): DataFile[];
  /** Set while its files are still on their way to the store. */
  stored?: Promise<unknown>;
  /** It is a new snapshot of the same Iceberg table, whose field ids its files carry. */
  continuesTable: boolean;
  /** What the write also sets on the dataset. */
  labels(current: Labels): Partial<Labels>;
  warnings: string[];
  /** Runs in the version's transaction, so both happen or neither does. */
  alsoCommit?(tx: Db): Promise<void>;
}

export type Labels = Pick<Dataset, 'name' | 'tags' | 'description' | 'columnDescriptions' | 'expiresAt'>;

/** Another replica changed the dataset first. It rolls the transaction back, and the write tries again. */
export class Overtaken extends Error {}

/** Makes a change the dataset's latest version, in one transaction. */
export async function publish(
  context: CommitContext,
  target: WriteTarget,
  change: Change,
  call: Call,
): Promise<DatasetReply> {
  const { registry, store } = context;
  const { id, name, current } = target;
  const expiresAt = expiryOf(context.settings, name);
  const number = (current?.head.version ?? 0) + 1;
  const before = current ? await readFiles(registry.db, current.head) : [];
  const after = placeFiles(change.files(before), before, number);
  const head = await writeMetadata(
    context,
    call.tenant.id,
    {
      ...change.origin,
      datasetId: id,
      version: number,
      operation: change.operation,
      subject: call.caller.subject,
      narrowed: isNarrowed(call.caller),
      columns: change.columns,
      tableStart: current && change.continuesTable ? current.head.tableStart : number,
      createdAt: Math.max(Date.now(), current?.updatedAt ?? 0),
    },
    after,
  );
  noteWritten(call, id, [head.metadataKey]);
  await change.stored;

  const record = async (tx: Db): Promise<DatasetReply> => {
    const live = await findDataset(tx, call.tenant.id, name);
    const [latest] = live || !current?.forgottenAt ? [live] : await findForgotten(tx, call.tenant.id, name);
    if (latest?.head.metadataKey !== current?.head.metadataKey) throw new Overtaken();
    if (!live && expiresAt !== null) await freeName(tx, call.tenant.id, name);
    await change.alsoCommit?.(tx);
    const { parents, stale } = await updateLineage(tx, id, change);
    const earlier = { ...(latest ?? blankDataset(target, call, head.createdAt)), forgottenAt: null, expiresAt };
    const dataset: Dataset = { ...earlier, ...change.labels(earlier), stale, updatedAt: head.createdAt, head };
    await saveDataset(tx, dataset);
    await addVersion(tx, head);
    await swapFiles(tx, head, before, after);
    if (!live) await checkDatasetCount(context.settings, tx, call.tenant.id);
    // Deleting rows must stay possible for a tenant that is over its limit.
    if (!['delete', 'restore'].includes(change.operation)) await context.storage.check(tx, call);
    await addParents(tx, head, parents);
    await pointTable(tx, identOf(call.tenant.id, dataset.name), store.uri(head.metadataKey));
    const replaces = current && ['replace', 'refresh', 'restore'].includes(change.operation);
    const dependents = replaces ? await dependentsOf(tx, [dataset], [], call) : [];
    const differences = replaces ? describeSchemaChange(current.head.columns, head.columns, dependents) : [];
    return describeDataset(tx, dataset, call, [...differences, ...change.warnings]);
  };
  return context.storage.admit(call, () => registry.commit(call, record));
}

/** What goes with a dataset's name, when it is forgotten or ends. */
export async function withdraw(tx: Db, { id, tenantId, name }: Dataset): Promise<void> {
  await loseSource(tx, id);
  await dropTable(tx, identOf(tenantId, name));
}

/** Takes the name from a scratch dataset that has ended. */
export async function freeName(tx: Db, tenantId: string, name: string): Promise<void> {
  const ended = await findExpired(tx, tenantId, name);
  if (ended) await withdraw(tx, ended).then(() => saveDataset(tx, { ...ended, forgottenAt: ended.expiresAt }));
}

function blankDataset(
  { id, name }: WriteTarget,
  call: Call,
  now: number,
): Omit<Dataset, 'head' | 'stale' | 'updatedAt'> {
  const labels = { tags: [], description: null, columnDescriptions: [] };
  return { id, tenantId: call.tenant.id, name, ...labels, createdAt: now, forgottenAt: null, expiresAt: null };
}
