/** How old a connected or scheduled dataset's rows are: what is recorded of that, and what replies say. */

import { isNarrowed, mayUse } from '../common/access.ts';
import type { Call } from '../common/call.ts';
import type { ErrorBody } from '../common/errors.ts';
import { isoTime, shorten } from '../common/text.ts';
import { type Dataset, findDatasetsById } from '../registry/datasets.ts';
import { deleteReading, saveReading } from '../registry/feeds.ts';
import { readFollowers } from '../registry/lineage.ts';
import { type RefreshOutcome, readFailingIds, setOutcome, setSchedule } from '../registry/refreshes.ts';
import type { Db } from '../registry/tables.ts';
import { updateRemarks } from '../registry/versions.ts';
import type { Change } from './change.ts';
import { ownerWarnings } from './owners.ts';

/** Each costs a walk down its lineage. */
const MOST_FAILING = 20;
const MINUTES_IN = { day: 1440, hour: 60, minute: 1 };

export type FreshnessReply = {
  /** When its connection last gave these rows. */
  read_at: string | null;
  refresh_minutes?: number;
  next_refresh_at?: string;
  last_refresh?: { at: string; outcome: RefreshOutcome['outcome']; error?: ErrorBody };
};

/** Gives the dataset as it then is. */
export async function recordFreshness(
  tx: Db,
  { update, read, refreshMinutes }: Change,
  before: Dataset | undefined,
  written: Dataset,
): Promise<Dataset> {
  const dataset = { ...written };
  const { id, head } = dataset;
  const operation = update?.kind === 'version' ? update.operation : undefined;
  if (read) await saveReading(tx, id, read.reading);
  else if (before?.head.feed && !head.feed) await deleteReading(tx, id);
  if (read && !update) {
    dataset.head = { ...head, feed: read.feed };
    await updateRemarks(tx, dataset.head);
  }
  if (refreshMinutes !== undefined) dataset.schedule = await setSchedule(tx, id, refreshMinutes);

  const isRefresh = operation === 'refresh' ? read || dataset.lastRefresh : read && !update;
  const isBegunAnew = operation === 'replace' || !(head.feed || dataset.schedule);
  if (isRefresh) dataset.lastRefresh = { at: Date.now(), outcome: update ? 'changed' : 'unchanged' };
  else if (isBegunAnew) dataset.lastRefresh = undefined;
  if (dataset.lastRefresh !== written.lastRefresh) await setOutcome(tx, id, dataset.lastRefresh);
  return dataset;
}

export function describeFreshness({ head, schedule, lastRefresh: last }: Dataset, { caller }: Call): FreshnessReply {
  // An error may quote any row of the source, or name another dataset.
  const error = last?.outcome === 'failed' && !isNarrowed(caller) && { error: last.error };
  return {
    read_at: head.feed ? isoTime(head.feed.readAt) : null,
    ...(schedule && { refresh_minutes: schedule.minutes, next_refresh_at: isoTime(schedule.dueAt) }),
    ...(last && { last_refresh: { at: isoTime(last.at), outcome: last.outcome, ...error } }),
  };
}

export function ageOfRows({ name, head }: Dataset): string {
  const at = head.feed?.readAt ?? head.createdAt;
  const minutes = Math.floor((Date.now() - at) / 60_000);
  const [unit, length] = Object.entries(MINUTES_IN).find(([, each]) => minutes >= 2 * each) ?? [];
  const age = length ? `${Math.floor(minutes / length)} ${unit}s` : 'under 2 minutes';
  return `The rows of "${name}" were ${head.feed ? 'read' : 'made'} at ${isoTime(at)}, ${age} ago.`;
}

export function failureWarnings(dataset: Dataset, { caller }: Call): string[] {
  const { lastRefresh: last } = dataset;
  if (last?.outcome !== 'failed') return [];
  const cause = isNarrowed(caller) ? '.' : `: ${shorten(last.error.message, 400)}`;
  return [`${ageOfRows(dataset)} Its last refresh, at ${isoTime(last.at)}, failed${cause}`];
}

/** For whatever reads these datasets: which of them, or of their ancestors, cannot be kept fresh. */
export async function outdatedWarnings(db: Db, datasets: Dataset[], call: Call): Promise<string[]> {
  const warnings = datasets.flatMap((dataset) => failureWarnings(dataset, call));
  const derived = datasets.filter(({ head, lastRefresh }) => head.query && lastRefresh?.outcome !== 'failed');
  const ids = derived.length > 0 ? await readFailingIds(db, call.tenant.id, MOST_FAILING) : [];
  for (const source of await findDatasetsById(db, call.tenant.id, ids)) {
    if (datasets.some(({ id }) => id === source.id)) continue;
    const followers = await readFollowers(db, source.id);
    const child = derived.find(({ id }) => followers.has(id));
    if (!child) continue;
    const told = mayUse(call.caller, source.name) ? failureWarnings(source, call) : [];
    warnings.push([`A source of "${child.name}" could not be refreshed.`, ...told].join(' '));
  }
  return [...warnings, ...(await ownerWarnings(db, datasets, call))];
}
