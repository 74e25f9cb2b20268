import { nameOf, type RecordKey, type Scored } from './slice.ts';

/** The customary constant of reciprocal rank fusion. */
const RANK_OFFSET = 60;

/** How deep each ranking is read. */
export function depthFor(k: number): number {
  return Math.max(50, 2 * k);
}

/** Rescores by rank in both lists. `byKeyword` is sorted, and its rows that matched nothing earn nothing from it. */
export function fuse(byKeyword: Scored[], byMeaning: RecordKey[]): Scored[] {
  if (byMeaning.length === 0) return byKeyword;
  const fused = new Map<string, Scored>();
  const add = (row: RecordKey, score: number): unknown =>
    fused.set(nameOf(row), { ...row, score: score + (fused.get(nameOf(row))?.score ?? 0) });
  let rank = 0;
  for (const [at, row] of byKeyword.entries()) {
    // The order of equal scores means nothing, so they share a rank.
    if (row.score !== byKeyword[at - 1]?.score) rank = at + 1;
    add(row, row.score > 0 ? 1 / (RANK_OFFSET + rank) : 0);
  }
  for (const [at, row] of byMeaning.entries()) add(row, 1 / (RANK_OFFSET + at + 1));
  return [...fused.values()].sort(byScore);
}

export function byScore(a: { score: number }, b: { score: number }): number {
  return b.score - a.score;
}

export function unmatchedInsight(rows: { score?: number }[]): string[] {
  return rows.some(({ score }) => score === 0)
    ? ['Pass over the rows with score 0: they match no word of the query, and only fill the room that is left.']
    : [];
}
