import { inTurn } from '../../catalog/commit.ts';
import { noSuchDataset } from '../../catalog/find.ts';
import { writeMetadata } from '../../catalog/metadata.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import {
  type Dataset,
  deleteDataset,
  deleteVersions,
  findDataset,
  findForgotten,
  saveDataset,
} from '../../registry/datasets.ts';
import { readFiles } from '../../registry/files.ts';
import { identOf, pointTable } from '../../registry/iceberg-catalog.ts';
import { readParents } from '../../registry/lineage.ts';
import type { KeptReply } from '../../registry/replies.ts';
import type { Db } from '../../registry/tables.ts';
import { eraseSql, updateStorage, type Version } from '../../registry/versions.ts';
import { KEYS } from '../../store/keys.ts';
import type { ErasureContext } from '../context.ts';
import { changeRepliesAbout, erasedSources, keptReply, type PurgeReply, tracesOf } from './purge.ts';
import { findRemains } from './remains.ts';
import { eraseTraces, type Finish, type Traces } from './traces.ts';

const MOST_ATTEMPTS = 20;

export type KeepCurrentReply = PurgeReply & { kept_version: number; erased_versions: number };

/** Another replica wrote to the dataset first. */
class Overtaken extends Error {}

/** Erases every version of a dataset but the current one, and the forgotten datasets that had its name. */
export function keepCurrent(context: ErasureContext, name: string, call: Call): Promise<KeepCurrentReply> {
  return inTurn(context, name, call, async () => {
    for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt += 1) {
      const dataset = await findDataset(context.registry.db, call.tenant.id, name);
      if (!dataset) throw await noSuchDataset(context, name, call);
      try {
        return await erasePast(context, dataset, call);
      } catch (error) {
        if (!(error instanceof Overtaken)) throw error;
      }
    }
    throw new CisternError(
      'conflict',
      `Other writes to "${name}" kept coming first. Nothing was erased.`,
      'Try again.',
    );
  });
}

async function erasePast(
  context: ErasureContext,
  { id, tenantId, name, head }: Dataset,
  call: Call,
): Promise<KeepCurrentReply> {
  const { settings, registry, store } = context;
  const files = await readFiles(registry.db, head);
  // Listed before the commit, which makes any write that has begun by then start again with new files.
  const unneeded = new Set<string>();
  for await (const { key } of store.list(KEYS.table(tenantId, id))) unneeded.add(key);
  for (const { key } of files) unneeded.delete(key);
  const alone = await writeMetadata(context, tenantId, head, files, []);

  let finish: Finish | undefined;
  const reply = await registry.commit(call, async (tx) => {
    const dataset = await findDataset(tx, tenantId, name);
    if (dataset?.head.metadataKey !== head.metadataKey) throw new Overtaken();
    const forgotten = await findForgotten(tx, tenantId, name);
    const origin = { ...erasedSources([dataset, ...forgotten]), kept: { id, version: head.version } };
    const remains = await findRemains(settings, tx, origin, call);
    for (const earlier of forgotten) await deleteDataset(tx, earlier.id);
    const erased = await deleteVersions(tx, id, head.version - 1);
    await standAlone(context, tx, dataset, alone);
    const whole = tracesOf(context, name, forgotten, call);
    const traces: Traces = {
      sources: origin.sources,
      names: [name],
      named: { dataset: name, keepName: true },
      eraseReplies: (db) => whole.eraseReplies(db).then(() => changeRepliesAbout(db, dataset, withoutPast)),
      removeFiles: () => store.remove([...unneeded]).then(whole.removeFiles),
    };
    finish = await eraseTraces(context, tx, traces, call);
    return { ...keptReply(remains), kept_version: head.version, erased_versions: erased };
  });
  return { ...reply, forgotten: name, warnings: [...reply.warnings, ...((await finish?.()) ?? [])] };
}

/** Leaves nothing in the current version's own records that only its past explains. */
async function standAlone({ store }: ErasureContext, tx: Db, dataset: Dataset, head: Version): Promise<void> {
  const { id, tenantId, name } = dataset;
  await updateStorage(tx, head);
  const readItself = (await readParents(tx, head)).some((parent) => parent.id === id);
  if (head.sql !== null && (readItself || !head.reproducible)) await eraseSql(tx, head);
  const columnDescriptions = dataset.columnDescriptions.filter(([column]) =>
    head.columns.some((kept) => kept.name === column),
  );
  await saveDataset(tx, {
    ...dataset,
    head,
    columnDescriptions,
    updatedAt: Math.max(Date.now(), dataset.updatedAt + 1),
  });
  await pointTable(tx, identOf(tenantId, name), store.uri(head.metadataKey));
}

function withoutPast(reply: KeptReply): KeptReply {
  return {
    ...reply,
    source_ref: null,
    schema: [],
    tags: [],
    description: null,
    lineage: { ...(reply.lineage as object), producing_sql: null },
    warnings: [
      "This write was already done. Its reply was erased with the dataset's past: inspect_dataset describes it as it is.",
    ],
  };
}
