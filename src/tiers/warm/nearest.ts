import type { RecordKey, Slice } from './slice.ts';

/** The most that ClickHouse takes from the index. */
const INDEX_ROWS = 1000;
const KEY = 'user_id, id, digest';

export interface Nearest {
  /** Nearest first. */
  rows: RecordKey[];
  /** Unset when no vectors took part. */
  method?: 'exact' | 'HNSW';
  insight: string;
}

/** The `count` records of a slice of `total` that are nearest to the query in meaning. */
export async function nearestTo(slice: Slice, query: string, count: number, total: number): Promise<Nearest> {
  const { context, call } = slice;
  const { embedder } = context;
  const byKeyword = (reason: string): Nearest => ({
    rows: [],
    insight: `Ranked by keyword (BM25 with stemming), not by meaning: ${reason}.`,
  });
  if (!embedder) return byKeyword('no embedding model is set');
  if (total === 0) return byKeyword('there are no rows to rank');
  if (embedder.paused) return byKeyword('the embedding endpoint is not answering');
  try {
    const { vectors, table } = await embedder.embed([query], call.signal);
    const distances = `SELECT ${KEY}, cosineDistance(embedding, [${vectors[0]?.map((v) => v.toExponential())}]) AS distance
      FROM ${table} WHERE ${slice.scope}`;
    const search = (candidates: string, strategy: string): Promise<(RecordKey & { found: number })[]> =>
      slice.select(
        `SELECT user_id, id, session_id, count() OVER () AS found
         FROM (SELECT ${KEY}, session_id ${slice.source}) AS live JOIN (${candidates}) AS near USING (${KEY})
         GROUP BY user_id, id, session_id ORDER BY min(distance), id LIMIT ${count}`,
        { vector_search_filter_strategy: strategy },
      );
    const fused = `Ranked by keyword (BM25) and by meaning (${context.settings.embeddingModel}), fused.`;
    if (total > context.settings.exactSearchRows) {
      const rows = await search(`${distances} ORDER BY distance LIMIT ${INDEX_ROWS}`, 'postfilter');
      // The index knows no filter, so it may offer too few rows of this slice.
      if (rows.length === count) return { rows, method: 'HNSW', insight: fused };
    }
    const rows = await search(distances, 'prefilter');
    const waiting = total - (rows[0]?.found ?? 0);
    if (rows.length === 0) return byKeyword('these rows are not embedded yet');
    const note = waiting > 0 ? ` ${waiting} of ${total} rows are not embedded yet, and rank by keyword only.` : '';
    return { rows, method: 'exact', insight: fused + note };
  } catch (error) {
    call.signal.throwIfAborted();
    embedder.failed(error);
    return byKeyword('the embedding endpoint failed');
  }
}

export function indexHint({ method }: Nearest): string {
  return method ? `BM25 + ${method} vector search` : 'keyword (BM25)';
}
