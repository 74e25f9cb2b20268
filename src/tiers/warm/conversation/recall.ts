import { literal } from '../../../clickhouse/sql.ts';
import { bm25Sql, countSql, idf, statisticsOf } from '../bm25.ts';
import { byScore, depthFor, fuse } from '../fuse.ts';
import { type Nearest, nearestTo } from '../nearest.ts';
import { among, nameOf, type Scored, type Slice } from '../slice.ts';
import { keywordsOf, type QueryTerm, weighted } from '../text/query.ts';
import { ASKS, dateTagsIn, SPEAKER, TELLS_TIME } from '../text/tags.ts';
import { type Candidate, LENGTH_PENALTY, NEIGHBOURS, scoreInContext, standing } from './rank.ts';

/** ClickHouse picks this many by plain BM25, and they are scored again in context. */
const POOL_ROWS = 2000;
/** A speaker's name in a turn is mostly someone else's greeting. */
const NAME_WEIGHT = 0.2;
/** Fused scores lie close together, so a row's standing must count for less among them. */
const FUSED_STANDING = 0.2;

export interface Recalled {
  /** Best first, and good for at least the first `k`. */
  ranked: Scored[];
  sql: string;
  /** A row's score by its own words. */
  scoreSql: string;
  nearest: Nearest;
}

export async function recall(slice: Slice, query: string, k: number): Promise<Recalled> {
  const keywords = keywordsOf(query);
  const tag = (text: string): QueryTerm => ({ text, weight: 1 });
  const words = weighted(keywords);
  const dates = dateTagsIn(query).slice(0, 12).map(tag);
  const names = keywords.map((keyword) => tag(SPEAKER + keyword));
  const statistics = await statisticsOf(slice, [...words, ...dates, ...names]);
  const { total, holders } = statistics;
  const speakers = names.filter((_, at) => holders[words.length + dates.length + at]).map(({ text }) => text);
  const terms = words.map((term) => {
    const isName = speakers.some((name) =>
      term.prefix ? name.startsWith(SPEAKER + term.text) : name === SPEAKER + term.text,
    );
    return isName ? { ...term, weight: term.weight * NAME_WEIGHT } : term;
  });

  const counts = (of: QueryTerm[]): string => `[${of.map(countSql).join(', ')}]`;
  const scoreSql = bm25Sql([...terms, ...dates], statistics, LENGTH_PENALTY);
  const select = `SELECT user_id, id, session_id, seq, toUnixTimestamp64Milli(ts) AS ms, importance,
      superseded_at IS NOT NULL AS superseded, length(terms) AS size, ${counts(terms)} AS counts, ${counts(dates)} AS dates,
      hasAny(terms, [${speakers.map(literal).join(', ')}]) AS spoke, has(terms, ${literal(ASKS)}) AS asks,
      has(terms, ${literal(TELLS_TIME)}) AS tells_time, ${scoreSql} AS score
    ${slice.source}`;
  const sql = `${select} ORDER BY score DESC, ts DESC, seq DESC, id LIMIT ${POOL_ROWS}`;
  const [pool, nearest] = await Promise.all([
    slice.select<Candidate>(sql),
    nearestTo(slice, query, depthFor(k), total),
  ]);
  if (pool.length === POOL_ROWS) {
    const around = pool
      .slice(0, depthFor(k))
      .flatMap(({ session_id, seq }) => NEIGHBOURS.map(([offset]) => `(${literal(session_id)}, ${seq + offset})`));
    const wanted = `(session_id, seq) IN (${around.join(', ')}) OR ${among(nearest.rows)}`;
    pool.push(...(await slice.select<Candidate>(`${select} AND (${wanted})`)));
  }

  const candidates = new Map(pool.map((row) => [nameOf(row), row]));
  const newest = Math.max(...pool.map(({ ms }) => ms));
  const weigh = (rows: Scored[], power: number): Scored[] =>
    rows
      .map((row) => {
        const candidate = candidates.get(nameOf(row));
        return { ...row, score: row.score * (candidate ? standing(candidate, newest) ** power : 1) };
      })
      .sort(byScore);
  const inContext = scoreInContext([...candidates.values()], {
    terms,
    statistics,
    dateWeights: dates.map((_, at) => idf(total, holders[words.length + at] ?? 0)),
    asksWhen: /\b(when|how long|(what|which) (date|day|month|year))\b/i.test(query),
  });
  const byKeyword = weigh(inContext, 1);
  const ranked = nearest.method
    ? weigh(fuse(byKeyword.slice(0, depthFor(k)), nearest.rows), FUSED_STANDING)
    : byKeyword;
  return { ranked, sql, scoreSql, nearest };
}
