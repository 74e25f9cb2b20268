import { literal } from '../../clickhouse/sql.ts';
import type { Call } from '../../common/call.ts';
import { withAttributes } from '../attributes.ts';
import type { TierContext } from '../context.ts';
import { envelope, type SearchEnvelope } from '../envelope.ts';
import { readFilter } from '../filter/filter.ts';
import { parseFilter } from '../filter/parse.ts';
import { nearDomain } from '../near-domain.ts';
import { CONVERSATION } from '../scope.ts';
import { bm25Sql, statisticsOf } from './bm25.ts';
import { depthFor, fuse, unmatchedInsight } from './fuse.ts';
import { indexHint, nearestTo } from './nearest.ts';
import { type Scored, Slice } from './slice.ts';
import { keywordsOf, weighted } from './text/query.ts';

const LENGTH_PENALTY = 0.75;
const COLUMNS = { id: 'text', kind: 'text', title: 'text', body: 'text', ts: 'time' } as const;
const MEMORY_COLUMNS = { ...COLUMNS, user_id: 'text', session_id: 'text', importance: 'number' } as const;

export interface SearchRequest {
  domain: string;
  query: string;
  k: number;
  kind?: string;
  filter?: string;
  since_days?: number;
}

export async function semanticSearch(
  context: TierContext,
  request: SearchRequest,
  call: Call,
): Promise<SearchEnvelope> {
  const startedAt = performance.now();
  const { domain, query, k, kind, since_days: days } = request;
  const parsed = await parseFilter(request.filter);
  // Users' memories answer only a search that asks for them by user.
  const memories = domain === CONVERSATION && Boolean(parsed?.names.some((name) => name.toLowerCase() === 'user_id'));
  const user = memories ? undefined : '';
  const filter = await readFilter(parsed, memories ? MEMORY_COLUMNS : COLUMNS, new Slice(context, call, domain, user));
  const slice = new Slice(context, call, domain, user, [
    ...(memories ? ['superseded_at IS NULL'] : []),
    ...(kind === undefined ? [] : [`kind = ${literal(kind)}`]),
    ...(days === undefined ? [] : [`toUnixTimestamp64Milli(ts) >= ${Math.round(Date.now() - days * 86_400_000)}`]),
  ]);
  if (parsed) slice.narrow(filter);
  const terms = weighted(keywordsOf(query));
  const statistics = await statisticsOf(slice, terms);
  const sql = `SELECT user_id, id, session_id, ${bm25Sql(terms, statistics, LENGTH_PENALTY)} AS score
    ${slice.source} ORDER BY score DESC, ts DESC, id LIMIT ${depthFor(k)}`;
  const [byKeyword, nearest] = await Promise.all([
    slice.select<Scored>(sql),
    nearestTo(slice, query, depthFor(k), statistics.total),
  ]);
  const ranked = fuse(byKeyword, nearest.rows);
  const found = await slice.read(ranked.slice(0, k), 'kind, title, body, ts, attributes');
  const rows = found.map(({ user_id, session_id, ...row }) =>
    withAttributes(memories ? { ...row, user_id, session_id } : row),
  );
  const hits = rows.filter(({ score }) => score !== 0);
  const reply = envelope({
    tier: 'WARM',
    domain,
    operation: 'semantic_search',
    sql,
    startedAt,
    rows: hits,
    fillers: rows.slice(hits.length),
    rowsRead: slice.rowsRead,
    bytesRead: slice.bytesRead,
    indexHint: indexHint(nearest),
    insights: [
      ...(statistics.total === 0 ? await nearDomain(context.clickhouse, ['records'], domain, call) : []),
      ...filter.notes,
      nearest.insight,
      `Records in this domain that pass the filters: ${statistics.total}.`,
      ...unmatchedInsight(found),
      ...(domain === CONVERSATION && !memories
        ? ["A user's memories need get_conversation_history, or a filter on user_id."]
        : []),
    ],
  });
  return { ...reply, more_matches: reply.rows_preview.length < hits.length || Boolean(ranked[k]?.score) };
}
