import { checkAllowed } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError, toCisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { readParents } from '../../registry/lineage.ts';
import { withQueryTimeout } from '../bind.ts';
import { queryRows } from '../derive.ts';
import { type DatasetReply, describeDataset } from '../describe.ts';
import { getDataset } from '../find.ts';
import type { Services } from '../services.ts';
import { storeRows } from '../store-rows.ts';

const MOST_NAMES = 100;

/** Rebuilds a dataset's stale ancestors, and then itself. Each is a version of its own, so a failure leaves all whole. */
export async function refresh(
  services: Services,
  { name, force }: { name: string; force: boolean },
  call: Call,
): Promise<DatasetReply & { refreshed: string[] }> {
  const { registry } = services;
  const root = await getDataset(services, name, call);
  const plan = root.stale || force ? await planRefresh(services, root, call) : [];
  const refreshed: string[] = [];
  const warnings = plan.length === 0 ? [`"${name}" is not stale, so nothing was rebuilt.`] : [];
  for (const dataset of plan) {
    call.report({ stage: `Rebuilding "${dataset.name}", ${refreshed.length + 1} of ${plan.length}` });
    // The idempotency key belongs to the whole call.
    const reply = await rebuild(services, dataset, { ...call, receipt: undefined }).catch((cause: unknown) => {
      const { code, message, hint } = toCisternError(registry.explain(cause));
      const done = refreshed.length > 0 ? ` These were rebuilt before it: ${listNames(refreshed)}.` : '';
      throw new CisternError(code, `"${dataset.name}" could not be rebuilt. ${message}${done}`, hint, { cause });
    });
    refreshed.push(dataset.name);
    warnings.push(...reply.warnings);
  }
  if (refreshed.length > MOST_NAMES)
    warnings.unshift(`Only the last ${MOST_NAMES} of ${plan.length} rebuilt are listed.`);
  return registry.commit(call, async (tx) => {
    const [latest = root] = await findDatasetsById(tx, call.tenant.id, [root.id]);
    return { ...(await describeDataset(tx, latest, call, warnings)), refreshed: refreshed.slice(-MOST_NAMES) };
  });
}

/** Parents before children. What can be known to fail does so here, before anything is rebuilt. */
async function planRefresh({ registry }: Services, root: Dataset, call: Call): Promise<Dataset[]> {
  const [plan, seen] = [[] as Dataset[], new Set<string>()];
  const visit = async (dataset: Dataset): Promise<void> => {
    seen.add(dataset.id);
    checkReproducible(dataset);
    const followed = (await readParents(registry.db, dataset.head)).filter(({ pinned }) => !pinned);
    const parents = await findDatasetsById(
      registry.db,
      root.tenantId,
      followed.flatMap(({ id }) => id ?? []),
    );
    for (const { id, name } of followed) {
      checkAllowed(call.caller, name, 'A source');
      const parent = parents.find((found) => found.id === id && found.forgottenAt === null);
      if (!parent) {
        const hint = `restore_dataset brings it back while it is kept. To use a new "${name}", derive again with mode "replace".`;
        throw new CisternError('not_found', `"${dataset.name}" is derived from "${name}", which was forgotten.`, hint);
      }
      if (parent.stale && !seen.has(parent.id)) await visit(parent);
    }
    plan.push(dataset);
  };
  await visit(root);
  return plan;
}

function checkReproducible({ name, head }: Dataset): void {
  if (head.reproducible) return;
  const cause =
    head.sql === null ? 'was not derived' : 'was changed after it was derived, and a rebuild would lose that';
  const hint = 'Use derive_dataset with mode "replace", or restore_dataset to a version that one query gave.';
  throw new CisternError('conflict', `"${name}" ${cause}.`, hint);
}

function rebuild(services: Services, planned: Dataset, untimed: Call): Promise<DatasetReply> {
  const call = withQueryTimeout(services, untimed);
  return storeRows(services, { name: planned.name, mode: 'replace', operation: 'refresh' }, call, async (target) => {
    const { current } = target;
    if (current?.id !== planned.id) throw new CisternError('conflict', 'It was renamed or forgotten.', 'Call again.');
    checkReproducible(current);
    const { sql, dialect } = current.head;
    const recorded = await readParents(services.registry.db, current.head);
    const engine = dialect === 'duckdb' ? services.duckdb : services.engine;
    if (engine.dialect !== dialect) {
      const hint = 'Derive it again in DuckDB SQL, with mode "replace".';
      throw new CisternError('unavailable', 'Its SQL is for Trino, which this server does not use.', hint);
    }
    return {
      ...(await queryRows(services, sql ?? '', target, call, { engine, recorded })),
      replacesOnly: current.head,
    };
  });
}
