import type { Call } from '../../common/call.ts';
import type { TierContext } from '../context.ts';
import { envelope, type SearchEnvelope } from '../envelope.ts';
import { FROM_MEMORY, smallDomain } from '../small.ts';
import { readEventCursor } from './cursor.ts';
import { type EventSearch, explainNoMatch, type Matching, matchingEvents, UNEXPIRED } from './events.ts';
import { describeEvents } from './insights.ts';
import { EVENT_COLUMNS, EventPage, NEWEST_FIRST, NEXT_PAGE, type StoredEvent } from './page.ts';

/** Up to this many matches are counted by the statement that finds the page. Many more would slow its sort. */
const COUNTED_IN_PASSING = 500;

export type EventsReply = SearchEnvelope & {
  /** The events that match, on all pages. */
  total: number;
  next_cursor: string | null;
};

interface Found {
  rows: StoredEvent[];
  total: number;
  indexHint: string;
  rowsRead?: number;
  bytesRead?: number;
}

export async function searchEvents(
  context: TierContext,
  { limit, cursor, ...search }: EventSearch & { limit: number; cursor?: string },
  call: Call,
): Promise<EventsReply> {
  const startedAt = performance.now();
  const chosenBy = [search.domain, search.filter, search.window_minutes];
  const after = readEventCursor(cursor, chosenBy);
  const now = after?.now ?? Date.now();
  const matching = await matchingEvents(context, search, call, after?.now);
  const { filter, during } = matching;
  const page = new EventPage(limit, after);
  const sql = page.sql(`FROM events WHERE ${matching.where}`, 'id');
  const { total, ...found } =
    (after ? undefined : await readSmall(context, search.domain, matching, call)) ??
    (await readStored(context, page, after === undefined, matching, call));
  const rows = page.take(found.rows);
  const truncated = page.goesOnAfter(rows.length);
  const summary =
    total === 0 ? await explainNoMatch(context, search.domain, during, call) : `${total} event(s) match ${during}.`;
  const reply = envelope({
    ...found,
    tier: 'HOT',
    domain: search.domain,
    operation: 'search_events',
    sql,
    startedAt,
    rows,
    truncated,
    insights: [...filter.notes, summary, ...describeEvents(rows, after === undefined)],
  });
  const shown = reply.rows_preview.length;
  const next = page.cursorAfter(shown, now, chosenBy);
  if (next) reply.insights.push(NEXT_PAGE);
  return { ...reply, more_matches: page.goesOnAfter(shown), total, next_cursor: next };
}

async function readSmall(
  { clickhouse }: TierContext,
  domain: string,
  { filter, since }: Matching,
  call: Call,
): Promise<Found | undefined> {
  if (!filter.plain || since === undefined) return undefined;
  const wanted = { domain, columns: `id, ${EVENT_COLUMNS}`, where: UNEXPIRED, order: NEWEST_FIRST };
  const events = await smallDomain<StoredEvent>(clickhouse, { table: 'events', ...wanted }, call);
  if (!events) return undefined;
  const rows: StoredEvent[] = [];
  for (const event of events) {
    const matches = event.ts >= since && filter.plain(event.attributes);
    if (matches === undefined) return undefined;
    if (matches) rows.push(event);
  }
  return { rows, total: rows.length, indexHint: FROM_MEMORY };
}

async function readStored(
  { clickhouse }: TierContext,
  page: EventPage,
  isFirst: boolean,
  { where, filter }: Matching,
  call: Call,
): Promise<Found> {
  const select = <Row>(sql: string) => clickhouse.select<Row>(sql, call, filter.settings);
  const source = `FROM events WHERE ${where}`;
  const most = Math.max(page.needed, COUNTED_IN_PASSING);
  const counting = `SELECT *, count() OVER () AS counted FROM (${page.sql(source, 'id', most)})
    ORDER BY ${NEWEST_FIRST} LIMIT ${page.needed}`;
  const found = await select<StoredEvent & { counted?: number }>(isFirst ? counting : page.sql(source, 'id'));
  let total = found.rows[0]?.counted ?? 0;
  if (!isFirst || total === most) {
    total = (await select<{ total: number }>(`SELECT count() AS total ${source}`)).rows[0]?.total ?? 0;
  }
  return { ...found, total, indexHint: 'primary key (tenant, domain, ts)' };
}
