import { literal } from '../../../clickhouse/sql.ts';
import type { Call } from '../../../common/call.ts';
import type { TierContext } from '../../context.ts';
import { type Envelope, envelope, type TierRow } from '../../envelope.ts';
import { CONVERSATION } from '../../scope.ts';
import { unmatchedInsight } from '../fuse.ts';
import { indexHint } from '../nearest.ts';
import { Slice } from '../slice.ts';
import { metadataOf } from './metadata.ts';
import { recall } from './recall.ts';

const COLUMNS = 'body, role, kind, ts, fact_key, importance, superseded_at, attributes';

export interface HistoryRequest {
  user_id: string;
  query?: string;
  k: number;
  session_id?: string;
  include_superseded: boolean;
}

export async function conversationHistory(
  context: TierContext,
  request: HistoryRequest,
  call: Call,
): Promise<Envelope> {
  const startedAt = performance.now();
  const { user_id, query, k, session_id } = request;
  const slice = new Slice(context, call, CONVERSATION, user_id, [
    ...(request.include_superseded ? [] : ['superseded_at IS NULL']),
    ...(session_id === undefined ? [] : [`session_id = ${literal(session_id)}`]),
  ]);
  const { rows, ...how } = query?.trim() ? await relevant(slice, query, k) : await latest(slice, k);
  return envelope({
    tier: 'WARM',
    domain: CONVERSATION,
    operation: 'get_conversation_history',
    startedAt,
    rows: rows.map(shown),
    rowsRead: slice.rowsRead,
    bytesRead: slice.bytesRead,
    ...how,
  });
}

interface Found {
  rows: TierRow[];
  sql: string;
  truncated?: boolean;
  indexHint: string;
  insights: string[];
}

async function relevant(slice: Slice, query: string, k: number): Promise<Found> {
  const { ranked, sql, nearest } = await recall(slice, query, k);
  const rows = await slice.read<TierRow>(ranked, COLUMNS);
  return { rows, sql, indexHint: indexHint(nearest), insights: [nearest.insight, ...unmatchedInsight(rows)] };
}

async function latest(slice: Slice, k: number): Promise<Found> {
  const sql = `SELECT id, session_id, ${COLUMNS} ${slice.source}
    ORDER BY ts DESC, seq DESC, superseded_at IS NULL DESC, id LIMIT ${k + 1}`;
  const rows = await slice.select<TierRow>(sql);
  const truncated = rows.length > k;
  return {
    rows: rows.slice(0, k),
    sql,
    truncated,
    indexHint: 'primary key (tenant, domain, user_id)',
    insights: [`Newest first.${truncated ? ' There are more: raise k, or give a query.' : ''}`],
  };
}

function shown({ id, body, session_id, role, kind, ts, score, attributes, ...fact }: TierRow): TierRow {
  const own = session_id
    ? { type: 'message', session_id, role }
    : { type: 'fact', key: fact.fact_key || null, importance: fact.importance, superseded_at: fact.superseded_at };
  const metadata = metadataOf(String(attributes));
  return { id, content: body, ...own, kind, ts, metadata, ...(score !== undefined && { score }) };
}
