import { withQueryTimeout } from '../../catalog/bind.ts';
import { inTurn, writeVersion } from '../../catalog/commit.ts';
import { type DatasetReply, describeDataset } from '../../catalog/describe.ts';
import { getDataset } from '../../catalog/find.ts';
import { freeName, type Labels } from '../../catalog/publish.ts';
import { expiryOf } from '../../catalog/scratch.ts';
import { checkAllowed } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { didYouMean, listNames } from '../../common/text.ts';
import { type Dataset, findDataset, saveDataset } from '../../registry/datasets.ts';
import { dropTable, identOf, pointTable } from '../../registry/iceberg-catalog.ts';
import type { Db } from '../../registry/tables.ts';
import { nameKey } from '../../schema/names.ts';
import type { WriteContext } from '../context.ts';
import { alreadyExists } from '../write/store-rows.ts';
import { draftDeletion } from './delete-rows.ts';

export interface UpdateRequest {
  name: string;
  rename?: string;
  tags?: string[];
  description?: string;
  column_descriptions?: Record<string, string>;
  delete_where?: string;
}

/** Leaves `writeVersion` when there is no version to write. */
class NothingDeleted extends Error {}

/** All of it happens in one transaction. Only a deletion makes a new version. */
export async function update(context: WriteContext, request: UpdateRequest, call: Call): Promise<DatasetReply> {
  const { name, delete_where: predicate } = request;
  checkAllowed(call.caller, request.rename ?? name);
  if (predicate === undefined) return relabel(context, request, [], call);
  const timed = withQueryTimeout(context, call);
  return writeVersion(context, name, timed, async ({ current }) => {
    const dataset = current ?? (await getDataset(context, name, call));
    const change = await draftDeletion(context, dataset, predicate, timed);
    if (!change) throw new NothingDeleted();
    const labels = (latest: Labels): Partial<Labels> => labelsOf(context, { ...dataset, ...latest }, request);
    const alsoCommit = (tx: Db): Promise<void> => vacate(tx, dataset, request.rename);
    return async (target) =>
      target.current?.head.version === dataset.head.version ? { ...change, labels, alsoCommit } : undefined;
  }).catch((error: unknown) => {
    if (!(error instanceof NothingDeleted)) throw error;
    const hint = /(=|<>)\s*null\b/i.test(predicate) ? ' A comparison with NULL is never true: write IS NULL.' : '';
    return relabel(context, request, [`No row matches delete_where, so none was deleted.${hint}`], call);
  });
}

function relabel(context: WriteContext, request: UpdateRequest, warnings: string[], call: Call): Promise<DatasetReply> {
  const { registry, store } = context;
  return inTurn(context, request.name, call, async () => {
    const { id } = await getDataset(context, request.name, call);
    return registry.commit(call, async (tx) => {
      const latest = await findDataset(tx, call.tenant.id, request.name);
      if (latest?.id !== id) throw new CisternError('conflict', `"${request.name}" has just gone.`, 'Call again.');
      const dataset = {
        ...latest,
        ...labelsOf(context, latest, request),
        updatedAt: Math.max(Date.now(), latest.updatedAt),
      };
      await vacate(tx, latest, request.rename);
      await saveDataset(tx, dataset);
      await pointTable(tx, identOf(call.tenant.id, dataset.name), store.uri(dataset.head.metadataKey));
      return describeDataset(tx, dataset, call, warnings);
    });
  });
}

function labelsOf({ settings }: WriteContext, dataset: Dataset, request: UpdateRequest): Labels {
  const { rename: name = dataset.name, tags = dataset.tags, description = dataset.description } = request;
  const columns = dataset.head.columns.map((column) => column.name);
  const described = new Map(dataset.columnDescriptions);
  for (const [given, text] of Object.entries(request.column_descriptions ?? {})) {
    const column = columns.find((known) => nameKey(known) === nameKey(given));
    if (column === undefined) {
      const hint = `${didYouMean(given, columns)}The columns are ${listNames(columns)}.`;
      throw new CisternError('invalid_argument', `"${dataset.name}" has no column "${given}".`, hint);
    }
    described.set(column, text);
  }
  return {
    name,
    tags: [...new Set(tags)],
    description: description || null,
    columnDescriptions: [...described].filter(([, text]) => text !== ''),
    expiresAt: expiryOf(settings, name),
  };
}

/** Gives up the old name, once the new one is known to be free. */
async function vacate(tx: Db, { tenantId, name }: Dataset, rename = name): Promise<void> {
  if (rename === name) return;
  if (await findDataset(tx, tenantId, rename)) {
    throw new CisternError('already_exists', alreadyExists(rename).message, 'Choose another name, or forget that one.');
  }
  await freeName(tx, tenantId, rename);
  await dropTable(tx, identOf(tenantId, name));
}
