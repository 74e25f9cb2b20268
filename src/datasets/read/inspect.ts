import { type DatasetReply, describeDataset } from '../../catalog/describe.ts';
import { ownerWarnings } from '../../catalog/owners.ts';
import { resolveName } from '../../catalog/resolve.ts';
import { retentionCutoff } from '../../catalog/retention.ts';
import { isNarrowed } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { jsonBytes, takeWithin } from '../../common/json.ts';
import { isoTime, shorten } from '../../common/text.ts';
import type { FeedRequest } from '../../registry/feeds.ts';
import { readGoneParents } from '../../registry/lineage.ts';
import { findShare, shareIdOf } from '../../registry/shares.ts';
import { readSteps } from '../../registry/steps.ts';
import { type Account, type Changed, type HistoryRow, readHistory } from '../../registry/versions.ts';
import type { ReadContext } from '../context.ts';
import { deedAction } from '../history/action.ts';
import { whyNoRefresh } from '../history/stale.ts';
import { describeTierTable } from './describe-tiers.ts';

const MOST_VERSIONS = 30;
/** The rest of 32 KB is for warnings that lists were cut. */
const REPLY_BYTES = 31_600;
const FEED_BYTES = 3000;
const ACTION_CHARACTERS = 500;

type VersionReply = {
  version: number;
  created_at: string;
  subject: string;
  operation: string;
  source: string;
  row_count: number;
  action: string;
  note: string | null;
  file_name: string | null;
  changed: Changed | null;
};

type StepReply = Pick<VersionReply, 'version' | 'action' | 'note'>;

export type InspectReply = DatasetReply & {
  versions: VersionReply[];
  /** Earlier ones are kept than those listed. */
  more_versions: boolean;
  steps: StepReply[];
  /** What each refresh asks of its connection. */
  read_from?: FeedRequest;
  /** The tenant whose share it is. */
  shared_by?: string;
  /** Its rows follow from a query and its steps, so that a refresh would make them again. */
  rebuildable: boolean;
  cannot_refresh: string | null;
  /** Those of `lineage.parents` that are gone. A dataset that has such a name now is another one. */
  forgotten_parents: string[];
};

/** The versions that are listed are the last ones below `before`. */
export async function inspect(
  context: ReadContext,
  { name, before = Infinity }: { name: string; before?: number },
  call: Call,
): Promise<InspectReply> {
  const resolved = await resolveName(context, name, undefined, call);
  if (resolved.kind === 'live') {
    const table = await describeTierTable(context, resolved.table, call);
    return {
      ...table,
      versions: [],
      more_versions: false,
      steps: [],
      rebuildable: false,
      cannot_refresh: null,
      forgotten_parents: [],
    };
  }
  const { db } = context.registry;
  const { dataset } = resolved;
  const narrowed = isNarrowed(call.caller);
  const { feed } = dataset.head;
  const wanted = {
    cutoff: retentionCutoff(context.settings),
    before: Math.min(narrowed ? Infinity : before, dataset.head.version + 1),
    limit: narrowed ? 1 : MOST_VERSIONS + 1,
  };
  const [reply, history, recipe, obstacle, gone] = await Promise.all([
    ownerWarnings(db, [dataset], call).then((notes) => describeDataset(db, dataset, call, notes)),
    readHistory(db, dataset.id, wanted),
    narrowed ? [] : readSteps(db, dataset.head),
    whyNoRefresh(context, dataset, call),
    dataset.head.query || feed ? readGoneParents(db, dataset.head) : undefined,
  ]);
  const shareId = shareIdOf(dataset);
  const share = shareId ? await findShare(db, shareId) : undefined;
  const forgotten = reply.lineage.parents.filter((parent) => gone?.has(parent));
  const readFrom = feed && !narrowed && jsonBytes(feed.request) <= FEED_BYTES && { read_from: feed.request };
  const room = REPLY_BYTES - jsonBytes([reply, obstacle, forgotten, readFrom]);
  const described = recipe.map(({ version, deed, note = null }) => ({
    version,
    action: shorten(deedAction(deed), ACTION_CHARACTERS),
    note,
  }));
  const steps = takeWithin(described.reverse(), room / 2).reverse();
  if (steps.length < recipe.length)
    reply.warnings.push(`Only the last ${steps.length} of ${recipe.length} steps are listed.`);
  const latest = history.slice(0, MOST_VERSIONS).map((row) => describeVersion(row, narrowed));
  const versions = takeWithin(latest, room - jsonBytes(steps)).reverse();
  const rebuildable = Boolean(feed || (dataset.head.query?.reproducible && dataset.head.query.sql));
  const more = versions.length < history.length;
  if (more) reply.warnings.push(earlierVersions(versions));
  return {
    ...reply,
    ...readFrom,
    ...(share && { shared_by: share.owner.name }),
    versions,
    more_versions: more,
    steps,
    rebuildable,
    cannot_refresh: obstacle,
    forgotten_parents: forgotten,
  };
}

function earlierVersions(listed: VersionReply[]): string {
  const way = listed[0] ? `: inspect_dataset with before ${listed[0].version} gives earlier ones` : '';
  return `Only the last ${listed.length} versions are listed${way}.`;
}

/** An account tells of the rows that were there before, which a narrowed caller was not given. */
function describeVersion({ account, ...row }: HistoryRow, narrowed: boolean): VersionReply {
  const told: Account = JSON.parse((!narrowed && account) || '{}');
  const { action = row.operation, note = null, file = null, changed = null } = told;
  return {
    ...row,
    created_at: isoTime(row.created_at),
    action: shorten(action, ACTION_CHARACTERS),
    note,
    file_name: file,
    changed,
  };
}
