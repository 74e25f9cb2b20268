import { literal } from '../../clickhouse/sql.ts';
import type { Slice } from './slice.ts';
import type { QueryTerm } from './text/query.ts';

export const K1 = 1.2;

export interface Statistics {
  total: number;
  meanLength: number;
  /** How many rows hold each term. */
  holders: number[];
}

export function countSql({ text, prefix }: QueryTerm): string {
  return prefix ? `arrayCount(t -> startsWith(t, ${literal(text)}), terms)` : `countEqual(terms, ${literal(text)})`;
}

/** Of the slice alone, so that nobody else's rows move a score. */
export async function statisticsOf(slice: Slice, terms: QueryTerm[]): Promise<Statistics> {
  const [found] = await slice.select<Statistics>(
    `SELECT count() AS total, greatest(1, sum(length(terms)) / greatest(1, total)) AS meanLength,
       CAST([${terms.map((term) => `countIf(${countSql(term)} > 0)`).join(', ')}], 'Array(UInt32)') AS holders
     ${slice.source}`,
  );
  return found as Statistics;
}

export function idf(total: number, holders: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

/** `b` is how far a long row is marked down, from 0 to 1. */
export function bm25Sql(terms: QueryTerm[], { total, meanLength, holders }: Statistics, b: number): string {
  const damping = `${K1} * (${1 - b} + ${b} * length(terms) / ${meanLength.toFixed(2)})`;
  const held = terms.flatMap((term, at) => (holders[at] ? [{ term, rarity: idf(total, holders[at]) }] : []));
  if (held.length === 0) return 'toFloat64(0)';
  const weights = held.map(({ term, rarity }) => (term.weight * rarity * (K1 + 1)).toPrecision(5));
  return `arraySum((tf, w) -> w * tf / (tf + ${damping}),
    [${held.map(({ term }) => countSql(term)).join(', ')}], [${weights.join(', ')}])`;
}
