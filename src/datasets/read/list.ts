import { type DatasetReply, describeDataset } from '../../catalog/describe.ts';
import { resolveName } from '../../catalog/resolve.ts';
import { retentionCutoff } from '../../catalog/retention.ts';
import { isNarrowed } from '../../common/access.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { jsonBytes, takeWithin } from '../../common/json.ts';
import { isoTime } from '../../common/text.ts';
import { listDatasets } from '../../registry/datasets.ts';
import { readHistory } from '../../registry/versions.ts';
import type { ReadContext } from '../context.ts';
import { whyNoRefresh } from '../history/stale.ts';
import { describeTierTable, describeTierTables } from './describe-tiers.ts';

const PAGE_SIZE = 100;
const PAGE_BYTES = 29_500;
const MOST_VERSIONS = 30;
const HISTORY_BYTES = 4400;

export interface ListRequest {
  tags?: string[];
  search?: string;
  cursor?: string;
}

type Listed = {
  name: string;
  label: string;
  source: string;
  tags: string[];
  row_count: number;
  stale: boolean;
  updated_at: string;
};

export async function list(
  context: ReadContext,
  { tags = [], search = '', cursor = '' }: ListRequest,
  call: Call,
): Promise<{ datasets: Listed[]; next_cursor: string | null; warnings?: string[] }> {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const found = await listDatasets(context.registry.db, call.tenant.id, {
    tags,
    words,
    patterns: call.caller.datasets,
    after: readCursor(cursor),
    limit: PAGE_SIZE + 1,
  });
  const page = found.slice(0, PAGE_SIZE).map((dataset) => ({
    name: dataset.name,
    label: dataset.name,
    source: dataset.source,
    tags: dataset.tags,
    row_count: dataset.rowCount,
    stale: dataset.stale,
    updated_at: isoTime(dataset.updatedAt),
  }));
  const datasets = takeWithin(page, PAGE_BYTES);
  const last = datasets.length < found.length ? datasets.at(-1) : undefined;
  if (last) return { datasets, next_cursor: `after:${last.name}` };
  try {
    for (const table of await describeTierTables(context, { tags, words }, call)) {
      const { name, label, source, row_count, stale, updated_at } = table;
      datasets.push({ name, label, source, tags: table.tags, row_count, stale, updated_at });
    }
    return { datasets, next_cursor: null };
  } catch (error) {
    if (!(error instanceof CisternError) || error.code !== 'unavailable') throw error;
    return { datasets, next_cursor: null, warnings: [`Tier tables are left out. ${error.message}`] };
  }
}

function readCursor(cursor: string): string {
  if (/^(after:[\w.]+)?$/.test(cursor)) return cursor.slice('after:'.length);
  const hint = 'Pass the next_cursor of the last reply, or none for the first page.';
  throw new CisternError('invalid_argument', 'This cursor did not come from list_memory.', hint);
}

type VersionReply = {
  version: number;
  created_at: string;
  subject: string;
  operation: string;
  source: string;
  row_count: number;
};

export async function inspect(
  context: ReadContext,
  name: string,
  call: Call,
): Promise<DatasetReply & { versions: VersionReply[]; cannot_refresh: string | null }> {
  const resolved = await resolveName(context, name, undefined, call);
  if (resolved.kind === 'live')
    return { ...(await describeTierTable(context, resolved.table, call)), versions: [], cannot_refresh: null };
  const { db } = context.registry;
  const { dataset } = resolved;
  const [reply, history, obstacle] = await Promise.all([
    describeDataset(db, dataset, call),
    readHistory(db, dataset.id, retentionCutoff(context.settings), isNarrowed(call.caller) ? 1 : MOST_VERSIONS + 1),
    whyNoRefresh(context, dataset, call),
  ]);
  const latest = history.slice(0, MOST_VERSIONS).map((row) => ({ ...row, created_at: isoTime(row.created_at) }));
  const versions = takeWithin(latest, HISTORY_BYTES - jsonBytes(obstacle)).reverse();
  if (versions.length < history.length) reply.warnings.push(`Only the last ${versions.length} versions are listed.`);
  return { ...reply, versions, cannot_refresh: obstacle };
}
