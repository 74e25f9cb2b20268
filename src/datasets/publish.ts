import type { Call } from '../common/call.ts';
import { type Dataset, findDataset, saveDataset } from '../registry/datasets.ts';
import { placeFiles, readFiles, swapFiles } from '../registry/files.ts';
import { identOf, pointTable } from '../registry/iceberg-catalog.ts';
import { addParents, anyMovedOn, markStale, type Parent, readFollowers } from '../registry/lineage.ts';
import type { Db } from '../registry/tables.ts';
import { addVersion, type Operation, type Origin } from '../registry/versions.ts';
import type { DataFile } from '../schema/table.ts';
import type { Column } from '../schema/types.ts';
import { type DatasetReply, describeDataset } from './describe.ts';
import { writeMetadata } from './metadata.ts';
import type { Services } from './services.ts';

/** The dataset that a write is for. */
export interface Target {
  id: string;
  name: string;
  /** Absent when the write creates it. */
  current?: Dataset;
}

/** The next version of a dataset. Its files are in the store already. */
export interface Change {
  operation: Operation;
  origin: Origin;
  parents: Parent[];
  columns: Column[];
  files(current: DataFile[]): DataFile[];
  /** It is a new snapshot of the same Iceberg table, whose field ids its files carry. */
  continuesTable: boolean;
  /** What the write also sets on the dataset. */
  labels(current: Labels): Partial<Labels>;
  warnings: string[];
  /** Runs in the version's transaction, so both happen or neither does. */
  alsoCommit?(tx: Db): Promise<void>;
}

export type Labels = Pick<Dataset, 'tags' | 'description'>;

/** Another replica changed the dataset first. It rolls the transaction back, and the write tries again. */
export class Overtaken extends Error {}

/** Makes a change the dataset's latest version, in one transaction. */
export async function publish(services: Services, target: Target, change: Change, call: Call): Promise<DatasetReply> {
  const { registry, store } = services;
  const { id, name, current } = target;
  const number = (current?.head.version ?? 0) + 1;
  const before = current ? await readFiles(registry.db, current.head) : [];
  const after = placeFiles(change.files(before), before, number);
  const head = await writeMetadata(
    services,
    call.tenant.id,
    {
      ...change.origin,
      datasetId: id,
      version: number,
      operation: change.operation,
      subject: call.caller.subject,
      columns: change.columns,
      tableStart: current && change.continuesTable ? current.head.tableStart : number,
      createdAt: Math.max(Date.now(), current?.updatedAt ?? 0),
    },
    after,
  );

  return registry.commit(call, async (tx) => {
    const latest = await findDataset(tx, call.tenant.id, name);
    if (latest?.head.metadataKey !== current?.head.metadataKey) throw new Overtaken();
    await change.alsoCommit?.(tx);
    const { parents, stale } = await updateLineage(tx, target, change.parents);
    const earlier = latest ?? blankDataset(target, call, head.createdAt);
    const dataset: Dataset = { ...earlier, ...change.labels(earlier), stale, updatedAt: head.createdAt, head };
    await saveDataset(tx, dataset);
    await addVersion(tx, head);
    await swapFiles(tx, head, before, after);
    await addParents(tx, head, parents);
    await pointTable(tx, identOf(call.tenant.id, name), store.uri(head.metadataKey));
    return describeDataset(tx, dataset, call, change.warnings);
  });
}

function blankDataset({ id, name }: Target, call: Call, now: number): Omit<Dataset, 'head' | 'stale' | 'updatedAt'> {
  const labels = { tags: [], description: null, columnDescriptions: [] };
  return { id, tenantId: call.tenant.id, name, ...labels, createdAt: now, forgottenAt: null, expiresAt: null };
}

/** A dataset that reads itself, directly or through others, means the version that it read: it can never follow it. */
async function updateLineage(
  tx: Db,
  { id, current }: Target,
  read: Parent[],
): Promise<{ parents: Parent[]; stale: boolean }> {
  const followers = current ? await readFollowers(tx, id) : new Set<string>();
  const parents = read.map((parent) => ({
    ...parent,
    pinned: parent.pinned || parent.id === id || followers.has(parent.id ?? ''),
  }));
  await markStale(tx, followers);
  return { parents, stale: await anyMovedOn(tx, parents) };
}
