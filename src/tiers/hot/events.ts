import type { QuerySettings } from '../../clickhouse/driver.ts';
import type { Call } from '../../common/call.ts';
import { withAttributes } from '../attributes.ts';
import type { TierContext } from '../context.ts';
import { envelope, type SearchEnvelope, type TierRow } from '../envelope.ts';
import { type Filter, readFilter } from '../filter/filter.ts';
import { parseFilter } from '../filter/parse.ts';
import { nearDomain } from '../near-domain.ts';
import { inDomain } from '../scope.ts';
import { describeEvents } from './insights.ts';

/** A table's TTL removes rows only when it next merges. */
export const UNEXPIRED = 'expires_at > now64(6)';
export const MOST_EVENTS = 1000;
export const DEFAULT_WINDOW_MINUTES = 60;

const EARLIEST = Date.UTC(1900, 0);
const COLUMNS = { id: 'text', ts: 'time', message: 'text' } as const;

export interface EventSearch {
  domain: string;
  filter?: string;
  window_minutes?: number;
}

export interface Matching {
  where: string;
  filter: Filter;
  /** Ends a sentence about the events that match. */
  during: string;
}

/** A filter on `ts` takes the place of the default window. A window that the caller gave holds as well. */
export async function matchingEvents({ clickhouse }: TierContext, search: EventSearch, call: Call): Promise<Matching> {
  const stored = `${inDomain(call, search.domain)} AND ${UNEXPIRED}`;
  const filter = await readFilter(await parseFilter(search.filter), COLUMNS, {
    source: `FROM events WHERE ${stored}`,
    select: async <Row>(sql: string, settings?: QuerySettings) =>
      (await clickhouse.select<Row>(sql, call, settings)).rows,
  });
  const minutes = search.window_minutes ?? (filter.usesTime ? undefined : DEFAULT_WINDOW_MINUTES);
  if (minutes === undefined) return { where: `${stored} AND ${filter.sql}`, filter, during: "at the filter's times" };
  const since = Math.round(Math.max(Date.now() - minutes * 60_000, EARLIEST));
  const recent = `ts >= toDateTime64('${new Date(since).toISOString().slice(0, -1).replace('T', ' ')}', 6, 'UTC')`;
  const both = filter.usesTime ? ". Pass no window_minutes for only the filter's times to count" : '';
  return {
    where: `${stored} AND ${recent} AND ${filter.sql}`,
    filter,
    during: since === EARLIEST ? 'at any time' : `in the last ${minutes} minutes${both}`,
  };
}

export async function searchEvents(
  context: TierContext,
  search: EventSearch & { limit: number },
  call: Call,
): Promise<SearchEnvelope> {
  const startedAt = performance.now();
  const limit = Math.min(search.limit, MOST_EVENTS);
  const { where, filter, during } = await matchingEvents(context, search, call);
  const sql = `SELECT id, ts, message, attributes FROM events WHERE ${where} ORDER BY ts DESC, id DESC LIMIT ${limit + 1}`;
  const found = await context.clickhouse.select<TierRow>(sql, call, filter.settings);
  const rows = found.rows.slice(0, limit).map(withAttributes);
  const truncated = found.rows.length > limit;
  const summary =
    rows.length === 0
      ? await explainNoMatch(context, search.domain, during, call)
      : `${truncated ? 'More than ' : ''}${rows.length} event(s) match ${during}.`;
  const reply = envelope({
    ...found,
    tier: 'HOT',
    domain: search.domain,
    operation: 'search_events',
    sql,
    startedAt,
    rows,
    truncated,
    indexHint: 'primary key (tenant, domain, ts)',
    insights: [...filter.notes, summary, ...describeEvents(rows)],
  });
  return { ...reply, more_matches: reply.rows_preview.length < found.rows.length };
}

/** Tells an empty domain from a short window and from a filter that names the wrong attribute. */
export async function explainNoMatch(
  { clickhouse }: TierContext,
  domain: string,
  during: string,
  call: Call,
): Promise<string> {
  const sql = `SELECT ts, JSONExtractKeys(attributes) AS names FROM events
    WHERE ${inDomain(call, domain)} AND ${UNEXPIRED} ORDER BY ts DESC LIMIT 1`;
  const [newest] = (await clickhouse.select<{ ts: string; names: string[] }>(sql, call)).rows;
  if (!newest) {
    const [near = 'load_tier adds them.'] = await nearDomain(clickhouse, ['events'], domain, call);
    return `This domain has no events. ${near}`;
  }
  const names = ['id', 'ts', 'message', ...newest.names].join(', ');
  return `No event matches ${during}. The domain's newest is from ${newest.ts}, and has ${names}.`;
}
