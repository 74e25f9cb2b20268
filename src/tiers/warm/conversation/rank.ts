import { idf, K1, type Statistics } from '../bm25.ts';
import { byScore } from '../fuse.ts';
import type { Scored } from '../slice.ts';
import type { QueryTerm } from '../text/query.ts';

/** Longer turns tend to be the ones that say something, so length costs less than it does for records. */
export const LENGTH_PENALTY = 0.4;
/** What a word counts for when it is in a nearby turn, by that turn's distance. */
export const NEIGHBOURS: [offset: number, weight: number][] = [
  [-2, 0.2],
  [-1, 0.25],
  [1, 0.2],
  [2, 0.1],
];
/** An answer seldom repeats the words of its question. */
const QUESTION_WEIGHT = 0.6;
const SESSION_WEIGHT = 0.35;
const SPEAKER_BOOST = 1.6;
const TIME_BOOST = 1.3;
const RECENCY_BOOST = 0.05;
const HALF_LIFE_MS = 30 * 86_400_000;

export interface Candidate extends Scored {
  seq: number;
  ms: number;
  importance: number;
  superseded: number;
  size: number;
  /** Of each query term. */
  counts: number[];
  /** Whether it has each date that the query names. */
  dates: number[];
  spoke: number;
  asks: number;
  tells_time: number;
}

export interface RecallQuery {
  terms: QueryTerm[];
  statistics: Statistics;
  /** The rarity of each date that it names. */
  dateWeights: number[];
  asksWhen: boolean;
}

/** BM25 over each turn with its neighbours' words at a discount, and over its whole session. */
export function scoreInContext(candidates: Candidate[], question: RecallQuery): Candidate[] {
  const { terms, statistics, dateWeights, asksWhen } = question;
  const weights = terms.map(({ weight }, at) => weight * idf(statistics.total, statistics.holders[at] ?? 0));
  const turns = new Map(candidates.map((row) => [`${row.seq} ${row.session_id}`, row]));
  const density = (row: Candidate, at: number): number =>
    (row.counts[at] ?? 0) / (1 - LENGTH_PENALTY + (LENGTH_PENALTY * row.size) / statistics.meanLength);
  const sessions = sessionScores(candidates, terms);

  const scored = candidates.map((row) => {
    const context = (row.session_id ? NEIGHBOURS : []).flatMap(([offset, weight]) => {
      const turn = turns.get(`${row.seq + offset} ${row.session_id}`);
      return turn ? [{ turn, weight: offset === -1 && turn.asks ? QUESTION_WEIGHT : weight }] : [];
    });
    const words = sum(weights, (weight, at) => {
      const nearby = sum(context, (near) => near.weight * density(near.turn, at));
      return weight * saturated(density(row, at) + Math.min(nearby, QUESTION_WEIGHT));
    });
    return { ...row, score: words + sum(dateWeights, (weight, at) => weight * (row.dates[at] ?? 0)) };
  });
  const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const inSessions = scored.map((row) => {
    // A fact has no session, and stands for one.
    const setting = row.session_id ? best * (sessions.get(row.session_id) ?? 0) : row.score;
    const boost = (row.spoke ? SPEAKER_BOOST : 1) * (asksWhen && row.tells_time ? TIME_BOOST : 1);
    const score = (row.score + SESSION_WEIGHT * setting) * boost;
    return { ...row, score: score || (row.spoke ? 0.001 : 0), matches: row.score > 0 || row.spoke > 0 };
  });
  // Its session alone makes no turn a match, or a long one would bury the weaker hits. It only orders the others.
  return inSessions.sort(byScore).map(({ matches, ...row }) => (matches ? row : { ...row, score: 0 }));
}

/** What a row is worth whatever the query: near 1. */
export function standing({ importance, ms, superseded }: Candidate, newest: number): number {
  const recency = 1 + RECENCY_BOOST * 0.5 ** ((newest - ms) / HALF_LIFE_MS);
  return (0.75 + 0.5 * importance) * recency * (superseded ? 0.7 : 1);
}

/** From 0 to 1 for the best. */
function sessionScores(candidates: Candidate[], terms: QueryTerm[]): Map<string, number> {
  const counts = new Map<string, number[]>();
  for (const row of candidates.filter(({ session_id }) => session_id)) {
    const before = counts.get(row.session_id);
    counts.set(
      row.session_id,
      row.counts.map((count, at) => Math.min(count, 1) + (before?.[at] ?? 0)),
    );
  }
  const all = [...counts.values()];
  const weights = terms.map(({ weight }, at) => weight * idf(all.length, all.filter((found) => found[at]).length));
  const scores = all.map((found) => sum(weights, (weight, at) => weight * saturated(found[at] ?? 0)));
  const best = Math.max(...scores, Number.MIN_VALUE);
  return new Map([...counts.keys()].map((session, at) => [session, (scores[at] ?? 0) / best]));
}

function saturated(frequency: number): number {
  return (frequency * (K1 + 1)) / (frequency + K1);
}

function sum<Item>(items: Item[], worth: (item: Item, at: number) => number): number {
  return items.reduce((total, item, at) => total + worth(item, at), 0);
}
