import { findRestorable, getVersion } from '../../catalog/find.ts';
import { referenceDatabases } from '../../catalog/reference/clickhouse.ts';
import { fullName, referenceTables } from '../../catalog/reference/schemas.ts';
import { isTierName } from '../../catalog/tier-tables.ts';
import { checkAllowed, mayUse } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Engine } from '../../engines/engine.ts';
import { isRoot } from '../../registry/ancestry.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { isFollowed, type KnownParent, readParents } from '../../registry/lineage.ts';
import { movedOn } from '../../registry/staleness.ts';
import type { ReadContext } from '../context.ts';

/** What a refresh of `root` rebuilds, parents before children. What can be known to fail does so here. */
export async function planRefresh(context: ReadContext, root: Dataset, call: Call): Promise<Dataset[]> {
  const { db } = context.registry;
  const [plan, seen] = [[] as Dataset[], new Set<string>()];
  const visit = async (dataset: Dataset): Promise<void> => {
    seen.add(dataset.id);
    const parents = await readParents(db, dataset.head);
    await checkRebuildable(context, dataset, parents, call);
    engineFor(context, dataset);
    const read = parents.filter(({ role }) => role === 'read');
    const sources = await findDatasetsById(
      db,
      root.tenantId,
      read.flatMap(({ id }) => id ?? []),
    );
    for (const parent of read) {
      checkAllowed(call.caller, parent.name, 'A source');
      if (parent.id === null) {
        await checkReference(context, dataset, parent.name);
        continue;
      }
      const source = sources.find(({ id, forgottenAt }) => id === parent.id && forgottenAt === null);
      if (!source) throw await sourceIsGone(context, dataset, parent, call);
      if (!isFollowed(parent)) await checkKept(context, dataset, source, parent, call);
      else if (source.stale && !seen.has(source.id)) await visit(source);
    }
    plan.push(dataset);
  };
  await visit(root);
  return plan;
}

/** Running its SQL again must give what deriving it anew, with every later change, would. */
export async function checkRebuildable(
  context: ReadContext,
  dataset: Dataset,
  parents: KnownParent[],
  call: Call,
): Promise<void> {
  const { name, head, stale } = dataset;
  if (!head.query?.reproducible && isRoot(parents)) {
    const hint = 'It never goes stale. To change its rows, write to it with remember_dataset or derive_dataset.';
    throw new CisternError('conflict', `"${name}" was not derived from anything that a query could read again.`, hint);
  }
  if (!head.query?.reproducible) {
    const message = `"${name}" was changed after it was derived, and a rebuild would lose that.`;
    throw new CisternError('conflict', message, deriveAgain(dataset));
  }
  const carried = parents.filter(({ role }) => role !== 'read');
  // Only `force` rebuilds what is not stale, and its purpose is to read tables that are not followed.
  const unfollowed = stale || isRoot(parents) ? [] : carried.filter(({ id }) => id === null);
  const [source] = [...(await movedOn(context.registry.db, carried)), ...unfollowed];
  if (!source) return;
  const shown = mayUse(call.caller, source.name) ? `"${source.name}"` : 'its source';
  throw new CisternError(
    'conflict',
    `Version ${head.version} of "${name}" was made from the dataset's own earlier rows, and a rebuild cannot take that step again from ${shown}.`,
    deriveAgain(dataset),
  );
}

/** The engine whose SQL the dataset was derived in. */
export function engineFor({ duckdb, engine }: ReadContext, { name, head }: Dataset): Engine {
  if (head.query?.dialect === 'duckdb') return duckdb;
  if (head.query?.dialect === engine.dialect) return engine;
  const hint = 'Derive it again in DuckDB SQL, with mode "replace".';
  throw new CisternError('unavailable', `The SQL of "${name}" is for Trino, which this server does not use.`, hint);
}

function deriveAgain({ name, head }: Dataset): string {
  const pinned = name.replace(/\w+$/, `"$&@${head.version}"`);
  return `Derive "${name}" again from its sources, with mode "replace", and repeat any later changes. To keep its rows as they are, derive a new dataset from ${pinned}, which never goes stale.`;
}

async function sourceIsGone(
  context: ReadContext,
  dataset: Dataset,
  { id, name }: KnownParent,
  call: Call,
): Promise<CisternError> {
  const restorable = (await findRestorable(context, name, call))?.id === id;
  return new CisternError(
    'not_found',
    `"${dataset.name}" is derived from "${name}", which was forgotten.`,
    restorable
      ? `restore_dataset brings it back while its name is free. To use a new "${name}", derive again with mode "replace".`
      : deriveAgain(dataset),
  );
}

async function checkKept(
  context: ReadContext,
  dataset: Dataset,
  source: Dataset,
  { version }: KnownParent,
  call: Call,
): Promise<void> {
  await getVersion(context, source, version ?? undefined, call).catch((error: unknown) => {
    if (!(error instanceof CisternError)) throw error;
    const message = `"${dataset.name}" reads a version that cannot be read again. ${error.message}`;
    throw new CisternError(error.code, message, deriveAgain(dataset));
  });
}

async function checkReference(context: ReadContext, dataset: Dataset, table: string): Promise<void> {
  if (isTierName(table) || referenceDatabases(context).some((database) => table.startsWith(`${database}.`))) return;
  if ((await referenceTables(context)).some((entry) => fullName(entry) === table)) return;
  const message = `"${dataset.name}" is derived from the reference table "${table}", which is no longer there.`;
  throw new CisternError(
    'not_found',
    message,
    `discover_reference_data lists the reference tables. ${deriveAgain(dataset)}`,
  );
}
