import type { Call } from '../common/call.ts';
import type { Clickhouse } from './clickhouse.ts';
import { tenantKey } from './sql.ts';
import { TIER_TABLES, type TierTable } from './tables.ts';

/** Stands for a row's times and numbers. */
const ROW_BYTES = 64;
const UNEXPIRED = 'WHERE expires_at > now64(6) AND';

/** Parts are shared between tenants, so a row counts as the text that it holds. */
const MEASURES: Record<TierTable, { texts: string[]; rows: string }> = {
  events: { texts: ['domain', 'id', 'message', 'attributes'], rows: UNEXPIRED },
  cases: {
    texts: ['domain', 'case_id', 'title', 'note', 'filter', 'event_id', 'message', 'attributes'],
    rows: UNEXPIRED,
  },
  messages: { texts: ['user_id', 'session_id', 'id', 'role', 'kind', 'content', 'metadata'], rows: UNEXPIRED },
  records: {
    texts: ['domain', 'user_id', 'id', 'kind', 'title', 'body', 'attributes', 'session_id', 'fact_key'],
    rows: 'FINAL WHERE',
  },
  entities: { texts: ['domain', 'id', 'kind', 'attributes'], rows: 'FINAL WHERE' },
  edges: { texts: ['domain', 'src', 'dst', 'relation', 'attributes'], rows: 'FINAL WHERE' },
};

const COUNTED = new Set(Object.values(MEASURES).flatMap(({ texts }) => texts));

/** What a row that is about to be stored will count for. */
export function tierRowBytes(row: object): number {
  return Object.entries(row).reduce(
    (sum, [column, value]) => sum + (COUNTED.has(column) && typeof value === 'string' ? Buffer.byteLength(value) : 0),
    ROW_BYTES,
  );
}

/** The same as SQL, for a row that is stored. */
export function rowBytesSql(table: TierTable): string {
  return [...MEASURES[table].texts.map((column) => `length(${column})`), ROW_BYTES].join(' + ');
}

/** Rows that have expired or been replaced do not count, though ClickHouse removes them only later. */
export async function measureTierRows(clickhouse: Clickhouse, call: Call): Promise<number> {
  const sums = TIER_TABLES.map(
    (table) =>
      `SELECT sum(${rowBytesSql(table)}) AS bytes FROM ${table} ${MEASURES[table].rows} tenant = ${tenantKey(call.tenant)}`,
  );
  const { rows } = await clickhouse.select<{ bytes: number }>(sums.join(' UNION ALL '), call);
  return rows.reduce((sum, { bytes }) => sum + bytes, 0);
}
