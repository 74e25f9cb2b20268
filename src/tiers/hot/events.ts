import type { Call } from '../../common/call.ts';
import type { Services } from '../../datasets/services.ts';
import { type Envelope, envelope, type TierRow, withAttributes } from '../envelope.ts';
import { compileFilter } from '../filter/compile.ts';
import { inDomain } from '../scope.ts';
import { describeEvents } from './insights.ts';

/** A table's TTL removes rows only when it next merges. */
export const UNEXPIRED = 'expires_at > now64(6)';
export const MOST_EVENTS = 1000;

export interface EventSearch {
  domain: string;
  filter?: string;
  window_minutes: number;
}

export async function matchingEvents(search: EventSearch, call: Call): Promise<string> {
  const { domain, filter, window_minutes: minutes } = search;
  const since = Math.round(Math.max(Date.now() - minutes * 60_000, Date.UTC(1900, 0)));
  const recent = `ts >= toDateTime64('${new Date(since).toISOString().slice(0, -1).replace('T', ' ')}', 6, 'UTC')`;
  const chosen = filter ? [await compileFilter(filter, { id: 'text', ts: 'time', message: 'text' })] : [];
  return [inDomain(call, domain), recent, UNEXPIRED, ...chosen].join(' AND ');
}

export async function searchEvents(
  services: Services,
  search: EventSearch & { limit: number },
  call: Call,
): Promise<Envelope> {
  const startedAt = performance.now();
  const limit = Math.min(search.limit, MOST_EVENTS);
  const where = await matchingEvents(search, call);
  const sql = `SELECT id, ts, message, attributes FROM events WHERE ${where} ORDER BY ts DESC, id DESC LIMIT ${limit + 1}`;
  const found = await services.tiers.select<TierRow>(sql, call.signal);
  const rows = found.rows.slice(0, limit).map(withAttributes);
  const truncated = found.rows.length > limit;
  const summary =
    rows.length === 0
      ? await explainNoMatch(services, search, call)
      : `${truncated ? 'More than ' : ''}${rows.length} event(s) match in the last ${search.window_minutes} minutes.`;
  return envelope({
    ...found,
    tier: 'HOT',
    domain: search.domain,
    operation: 'search_events',
    sql,
    startedAt,
    rows,
    truncated,
    indexHint: 'primary key (tenant, domain, ts)',
    insights: [summary, ...describeEvents(rows)],
  });
}

/** Tells an empty domain from a short window and from a filter that names the wrong attribute. */
export async function explainNoMatch({ tiers }: Services, search: EventSearch, call: Call): Promise<string> {
  const sql = `SELECT ts, JSONExtractKeys(attributes) AS names FROM events
    WHERE ${inDomain(call, search.domain)} AND ${UNEXPIRED} ORDER BY ts DESC LIMIT 1`;
  const [newest] = (await tiers.select<{ ts: string; names: string[] }>(sql, call.signal)).rows;
  if (!newest) return 'This domain has no events. load_tier adds them.';
  const names = ['id', 'ts', 'message', ...newest.names].join(', ');
  return `No event matches in the last ${search.window_minutes} minutes. The domain's newest is from ${newest.ts}, and has ${names}.`;
}
