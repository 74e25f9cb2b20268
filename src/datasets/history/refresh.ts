import { withQueryTimeout } from '../../catalog/bind.ts';
import { type DatasetReply, describeDataset } from '../../catalog/describe.ts';
import { resolveDatasetName } from '../../catalog/resolve.ts';
import type { Call } from '../../common/call.ts';
import { CisternError, toCisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { readParents } from '../../registry/lineage.ts';
import type { WriteContext } from '../context.ts';
import { queryRows } from '../write/derive.ts';
import { storeRows } from '../write/store-rows.ts';
import { noteFailedRefresh } from './foresee.ts';
import { checkRebuildable, engineFor, planRefresh } from './plan.ts';

const MOST_NAMES = 100;

/** Rebuilds a dataset's stale ancestors, and then itself. Each is a version of its own, so a failure leaves all whole. */
export async function refresh(
  context: WriteContext,
  { name, force }: { name: string; force: boolean },
  call: Call,
): Promise<DatasetReply & { refreshed: string[] }> {
  const { registry } = context;
  const root = await resolveDatasetName(context, name, call);
  const plan = root.stale || force ? await planRefresh(context, root, call) : [];
  const refreshed: string[] = [];
  const warnings = plan.length === 0 ? [`"${name}" is not stale, so nothing was rebuilt.`] : [];
  for (const dataset of plan) {
    call.report({ stage: `Rebuilding "${dataset.name}", ${refreshed.length + 1} of ${plan.length}` });
    // The idempotency key belongs to the whole call.
    const reply = await rebuild(context, dataset, { ...call, receipt: undefined }).catch(async (cause: unknown) => {
      const { code, message, hint } = toCisternError(registry.explain(cause));
      if (code === 'sql_error' || code === 'bad_data') await noteFailedRefresh(context, dataset);
      const done = refreshed.length > 0 ? ` These were rebuilt before it: ${listNames(refreshed)}.` : '';
      throw new CisternError(code, `"${dataset.name}" could not be rebuilt. ${message}${done}`, hint, { cause });
    });
    call.changed();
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

function rebuild(context: WriteContext, planned: Dataset, untimed: Call): Promise<DatasetReply> {
  const call = withQueryTimeout(context, untimed);
  return storeRows(context, { name: planned.name, mode: 'replace', operation: 'refresh' }, call, async (target) => {
    const { current } = target;
    if (current?.id !== planned.id) throw new CisternError('conflict', 'It was renamed or forgotten.', 'Call again.');
    const parents = await readParents(context.registry.db, current.head);
    await checkRebuildable(context, current, parents, call);
    const recorded = parents.filter(({ role }) => role !== 'inherited');
    const options = { engine: engineFor(context, current), recorded };
    const incoming = await queryRows(context, current.head.query?.sql ?? '', target, call, options);
    const readNow = new Map(incoming.parents.map(({ writtenName, version }) => [writtenName, version]));
    return {
      ...incoming,
      parents: parents.map((parent) =>
        parent.role === 'read' ? { ...parent, version: readNow.get(parent.writtenName) ?? null } : parent,
      ),
      requires: [{ kind: 'version', version: current.head.version }],
    };
  });
}
