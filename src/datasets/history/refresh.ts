import type { WriteTarget } from '../../catalog/change.ts';
import { type CommitOutcome, commit, type StagedChange } from '../../catalog/commit.ts';
import { columnWarnings, describeDataset, describeWrite, UNCHANGED, type WriteReply } from '../../catalog/describe.ts';
import { ownerWarnings } from '../../catalog/owners.ts';
import { resolveDatasetName } from '../../catalog/resolve.ts';
import { isNarrowed, mayUse } from '../../common/access.ts';
import { type Call, inPart } from '../../common/call.ts';
import { CisternError, toCisternError } from '../../common/errors.ts';
import { listNames } from '../../common/text.ts';
import { type Dataset, findDatasetsById } from '../../registry/datasets.ts';
import { readFollowers } from '../../registry/lineage.ts';
import { setOutcome } from '../../registry/refreshes.ts';
import { shareIdOf } from '../../registry/shares.ts';
import { readSteps } from '../../registry/steps.ts';
import type { Db } from '../../registry/tables.ts';
import { noteFailedRead, type Rereading, reread } from '../connected/reread.ts';
import type { WriteContext } from '../context.ts';
import { noteFailedRefresh } from './foresee.ts';
import { checkRebuildable, connectedAncestors, planRefresh, readRebuild } from './plan.ts';
import { replay } from './replay.ts';

const MOST_NAMES = 100;

export interface RefreshRequest extends Rereading {
  name: string;
  downstream?: boolean;
  skip_steps?: number[];
}

type Rebuilding = Omit<RefreshRequest, 'name' | 'downstream'>;

interface Rebuilt {
  reply: WriteReply;
  outcome: CommitOutcome;
}

/** What one call has done so far. */
interface Progress {
  rebuilt: Rebuilt[];
  /** The ids of the datasets whose rebuild failed. */
  failed: Set<string>;
  /** Of reads that gave no new version. */
  warnings: string[];
}

/** Rebuilds a dataset's stale ancestors, and then itself. Each is a version of its own, so a failure leaves all whole. */
export async function refresh(
  context: WriteContext,
  request: RefreshRequest,
  call: Call,
): Promise<WriteReply & { refreshed: string[] }> {
  const { registry } = context;
  const { name, force, downstream, note, skip_steps: skipped = [] } = request;
  const root = await resolveDatasetName(context, name, call);
  if (skipped.length > 0) await checkSkipped(context, root, skipped, call);
  if ((request.options || request.types) && !root.head.feed)
    throw new CisternError(
      'invalid_argument',
      'options and types are for a dataset that is read from a connection.',
      'Leave them out.',
    );
  const progress: Progress = { rebuilt: [], failed: new Set(), warnings: [] };
  const names = (): string[] => progress.rebuilt.map(({ reply }) => reply.name);
  try {
    const unread = await readAncestors(context, root, request, progress, call);
    const [now = root] =
      progress.rebuilt.length > 0 ? await findDatasetsById(registry.db, root.tenantId, [root.id]) : [];
    const isForced = force && !(downstream && !root.head.query);
    if (now.stale || now.head.feed || isForced || skipped.length > 0)
      await bringUpToDate(context, now, request, progress, call);
    else if (unread[0]) throw unread[0];
    // Its schedule would otherwise seem to keep it fresh.
    else if (now.schedule) await checkRebuildable(context, await readRebuild(registry.db, now), call);
    progress.warnings.unshift(...unread.map(({ message }) => message));
    if (downstream) await bringFollowers(context, root, note, progress, call);
  } catch (cause) {
    if (progress.rebuilt.length === 0) throw cause;
    const { code, message, hint } = toCisternError(registry.explain(cause));
    throw new CisternError(code, `${message} These were rebuilt before it: ${listNames(names())}.`, hint, { cause });
  }
  const refreshed = names();
  const { warnings } = progress;
  // Only now is it known which dependents are left to be rebuilt.
  for (const { reply, outcome } of progress.rebuilt)
    warnings.push(...(await columnWarnings(registry.db, outcome, call, root.name)), ...reply.warnings);
  const why = root.head.query || shareIdOf(root) ? '' : ' It follows no query and no connection.';
  if (refreshed.length === 0 && !root.head.feed) warnings.push(`"${name}" is not stale, so nothing was rebuilt.${why}`);
  if (refreshed.length > MOST_NAMES)
    warnings.unshift(`Only the last ${MOST_NAMES} of ${refreshed.length} rebuilt are listed.`);
  return registry.commit(call, async (tx) => {
    if ((root.schedule || root.lastRefresh) && !root.head.feed)
      await setOutcome(tx, root.id, { at: Date.now(), outcome: refreshed.includes(name) ? 'changed' : 'unchanged' });
    const [latest = root] = await findDatasetsById(tx, call.tenant.id, [root.id]);
    const writes = progress.rebuilt.map(({ reply }) => reply).filter((reply) => reply.name === name);
    return {
      ...(await describeDataset(tx, latest, call, [...(await ownerWarnings(tx, [latest], call)), ...warnings])),
      changed: writes.at(-1)?.changed ?? UNCHANGED,
      schema_changed: writes.some((write) => write.schema_changed),
      refreshed: refreshed.slice(-MOST_NAMES),
    };
  });
}

/** Reads the connections behind a dataset again, and gives the failures. One that fails holds up none of the others. */
async function readAncestors(
  context: WriteContext,
  root: Dataset,
  { force, note }: RefreshRequest,
  progress: Progress,
  call: Call,
): Promise<CisternError[]> {
  const failures: CisternError[] = [];
  for (const ancestor of await connectedAncestors(context.registry.db, root, call)) {
    await bringUpToDate(context, ancestor, { force, note }, progress, call).catch((error: unknown) => {
      if (call.signal.aborted || !(error instanceof CisternError)) throw error;
      failures.push(error);
    });
  }
  return failures;
}

async function checkSkipped(
  { registry }: WriteContext,
  { name, head }: Dataset,
  skipped: number[],
  call: Call,
): Promise<void> {
  if (isNarrowed(call.caller)) {
    const message = 'Leaving out a step could show what it removed, and you were given only some datasets.';
    throw new CisternError('forbidden', message, 'Ask someone who has all datasets.');
  }
  const steps = await readSteps(registry.db, head);
  const unknown = skipped.find((number) => !steps.some(({ version }) => version === number));
  if (unknown === undefined) return;
  const hint = 'inspect_dataset lists the steps, each with its version.';
  throw new CisternError('invalid_argument', `"${name}" has no step of version ${unknown}.`, hint);
}

/** One that cannot be rebuilt holds up only those that follow it. */
async function bringFollowers(
  context: WriteContext,
  root: Dataset,
  note: string | undefined,
  progress: Progress,
  call: Call,
): Promise<void> {
  const { db } = context.registry;
  const failures: { name: string; error: CisternError }[] = [];
  for (const id of await readFollowers(db, root.id)) {
    const [follower] = await findDatasetsById(db, root.tenantId, [id]);
    if (!follower?.stale || follower.forgottenAt !== null || !mayUse(call.caller, follower.name)) continue;
    await bringUpToDate(context, follower, { note }, progress, call).catch((error: unknown) => {
      if (call.signal.aborted || !(error instanceof CisternError)) throw error;
      failures.push({ name: follower.name, error });
    });
  }
  const [first] = failures;
  if (!first) return;
  const { code, message, hint } = first.error;
  const stale = ` These are still stale: ${listNames(failures.map(({ name }) => name))}.`;
  throw new CisternError(code, message + stale, hint, { cause: first.error });
}

async function bringUpToDate(
  context: WriteContext,
  root: Dataset,
  request: Rebuilding,
  { rebuilt, failed, warnings }: Progress,
  call: Call,
): Promise<void> {
  const plan = (await planRefresh(context, root, call, request.skip_steps)).map(({ dataset }) => dataset);
  const blocker = plan.find(({ id }) => failed.has(id));
  if (blocker) throw new CisternError('conflict', `"${blocker.name}" could not be rebuilt.`, 'Refresh that one first.');
  for (const [index, dataset] of plan.entries()) {
    call.report({ stage: `Rebuilding "${dataset.name}", ${index + 1} of ${plan.length}` });
    const asked = dataset === root ? request : { note: request.note };
    // The idempotency key belongs to the whole call.
    const part = { ...call, receipt: undefined, changed: () => {} };
    const { reply, outcome } = await inPart(part, (own) => rebuild(context, dataset, asked, own)).catch(
      async (cause: unknown) => {
        const error = toCisternError(context.registry.explain(cause));
        failed.add(dataset.id);
        if (dataset.head.feed) throw await noteFailedRead(context, dataset, asked, error, call);
        if (isFaultOfTheData(error)) await noteFailedRefresh(context, dataset);
        throw new CisternError(error.code, `"${dataset.name}" could not be rebuilt. ${error.message}`, error.hint, {
          cause,
        });
      },
    );
    if (outcome.change.update) {
      rebuilt.push({ reply, outcome });
      call.changed();
    } else warnings.push(...reply.warnings);
  }
}

/** Of conflicts, only that of a step is sure to come again. */
function isFaultOfTheData({ code, cause }: CisternError): boolean {
  return code === 'sql_error' || code === 'bad_data' || (code === 'conflict' && cause instanceof CisternError);
}

function rebuild(context: WriteContext, planned: Dataset, request: Rebuilding, call: Call): Promise<Rebuilt> {
  const stage = async ({ current }: WriteTarget): Promise<StagedChange> => {
    if (current?.id !== planned.id) throw new CisternError('conflict', 'It was renamed or forgotten.', 'Call again.');
    const recipe = await readRebuild(context.registry.db, current, request.skip_steps);
    await checkRebuildable(context, recipe, call);
    const { feed } = current.head;
    return feed ? reread(context, recipe, feed, request, call) : replay(context, recipe, request.note, call);
  };
  const describe = async (tx: Db, outcome: CommitOutcome): Promise<Rebuilt> => ({
    reply: await describeWrite(tx, outcome, call),
    outcome,
  });
  return commit(context, { name: planned.name, stage, describe }, call);
}
