/** What can be told of a refresh without running it. It is enough to withhold advice, but not to refuse the refresh. */

import { isDeepStrictEqual } from 'node:util';
import { bindQuery } from '../../catalog/bind.ts';
import { isTierName } from '../../catalog/tier-tables.ts';
import type { Call } from '../../common/call.ts';
import { withDeadline } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import type { Dataset } from '../../registry/datasets.ts';
import { findDatasetsById } from '../../registry/datasets.ts';
import type { KnownParent } from '../../registry/lineage.ts';
import { isFollowed, readParents } from '../../registry/lineage.ts';
import { findVersion } from '../../registry/versions.ts';
import { withoutIds } from '../../schema/fields.ts';
import type { Column } from '../../schema/types.ts';
import type { ReadContext } from '../context.ts';
import { engineFor } from './plan.ts';

/** Advice is not worth a longer wait. */
const PLANNING_SECONDS = 10;

interface SourceState {
  parent: KnownParent;
  source: Dataset;
}

/** Why rebuilding these datasets in order would fail, if that is known. */
export async function foreseeFailure(context: ReadContext, plan: Dataset[], call: Call): Promise<string | undefined> {
  /** By id, the columns that a dataset will have once it is rebuilt, where they may change. */
  const foreseen = new Map<string, Column[]>();
  for (const step of plan) {
    const again = `"${step.name}" again with other SQL, in mode "replace".`;
    const sources = await sourcesOf(context, step);
    const changed = [...(await withOtherColumns(context, sources, foreseen)), ...(await referencesOf(context, step))];
    try {
      if (changed.length > 0) foreseen.set(step.id, await plannedColumns(context, step, foreseen, call));
    } catch (error) {
      call.signal.throwIfAborted();
      if (!(error instanceof CisternError)) throw error;
      // Any other failure, such as an engine that is away, says nothing of the SQL.
      if (error.code !== 'sql_error') return undefined;
      return `The SQL of "${step.name}" no longer fits the columns of ${listNames(changed)}. Derive ${again}`;
    }
    if (context.caches.failedRefreshes.has(stateKey(step, sources))) {
      return `A refresh of "${step.name}" has failed on the rows that its sources hold now. Correct those rows, or derive ${again}`;
    }
  }
  return undefined;
}

/** Until a source changes, the same refresh would fail in the same way. */
export async function noteFailedRefresh(context: ReadContext, dataset: Dataset): Promise<void> {
  const parents = await readParents(context.registry.db, dataset.head);
  // A table that is no dataset can change with no sign of it.
  if (parents.some(({ id }) => id === null)) return;
  context.caches.failedRefreshes.set(stateKey(dataset, await sourcesOf(context, dataset)), true);
}

async function sourcesOf({ registry: { db } }: ReadContext, { tenantId, head }: Dataset): Promise<SourceState[]> {
  const parents = (await readParents(db, head)).filter((parent) => isFollowed(parent) && parent.role === 'read');
  const sources = await findDatasetsById(
    db,
    tenantId,
    parents.flatMap(({ id }) => id ?? []),
  );
  return parents.flatMap((parent) =>
    sources.filter(({ id }) => id === parent.id).map((source) => ({ parent, source })),
  );
}

/** What columns these had is not recorded, so they may always have changed. */
async function referencesOf({ registry }: ReadContext, { head }: Dataset): Promise<string[]> {
  const parents = await readParents(registry.db, head);
  return parents.flatMap(({ id, name, role }) => (id === null && role === 'read' && !isTierName(name) ? name : []));
}

function stateKey(dataset: Dataset, sources: SourceState[]): string {
  return [dataset, ...sources.map(({ source }) => source)].map(({ id, head }) => `${id}@${head.version}`).join(' ');
}

/** The names of the sources whose columns are not, or will not be, those that were read. */
async function withOtherColumns(
  { registry }: ReadContext,
  sources: SourceState[],
  foreseen: Map<string, Column[]>,
): Promise<string[]> {
  const names: string[] = [];
  for (const { parent, source } of sources) {
    const read = await findVersion(registry.db, source.id, parent.version ?? 0);
    const coming = foreseen.get(source.id) ?? withoutIds(source.head.columns);
    if (!read || !isDeepStrictEqual(withoutIds(read.columns), coming)) names.push(source.name);
  }
  return names;
}

async function plannedColumns(
  context: ReadContext,
  step: Dataset,
  foreseen: Map<string, Column[]>,
  untimed: Call,
): Promise<Column[]> {
  const call = withDeadline(
    untimed,
    PLANNING_SECONDS,
    () => new CisternError('timeout', 'Planning took too long.', 'Try again.'),
  );
  const engine = engineFor(context, step);
  const recorded = (await readParents(context.registry.db, step.head)).filter(({ role }) => role !== 'inherited');
  const { query, parents } = await bindQuery(context, engine, step.head.query?.sql ?? '', call, { recorded });
  const otherColumns = parents.map(({ id, pinned }) => (pinned ? undefined : foreseen.get(id ?? '')));
  return engine.columnsOf(query, otherColumns, call);
}
