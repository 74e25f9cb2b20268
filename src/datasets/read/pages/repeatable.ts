import type { BoundQuery } from '../../../engines/engine.ts';
import { scanSql, syntaxOf } from '../../../guard/tokens.ts';

/** Each of these picks or numbers rows by an order that may have ties. */
const DEPENDS_ON_ORDER = new Set(
  'over limit offset fetch asof positional pivot summarize match_recognize recursive'.split(' '),
);
/** Other aggregates can follow the order of their input, as a sum of floats does in its last digit. */
const ORDER_FREE = /^(?:count|count_star|min|max|\W+)$/;

/**
 * Whether every run over the same data gives the same rows, in whatever order. When in doubt it says no, which only
 * means that more rows are kept at once.
 */
export function givesSameRows({ sql, facts }: BoundQuery): boolean {
  const words = scanSql(sql).tokens.map(syntaxOf);
  const times = (word: string): number => words.filter((other) => other === word).length;
  const distinctOn = words.some((word, at) => word === 'distinct' && words[at + 1] === 'on');
  if (facts.volatile || distinctOn || words.some((word) => DEPENDS_ON_ORDER.has(word))) return false;
  const mayAggregate = times('group') > 0 || times('select') > 1 || times('from') > 1;
  return !mayAggregate || facts.functions.every((name) => ORDER_FREE.test(name));
}
