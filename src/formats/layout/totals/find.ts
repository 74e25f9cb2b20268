/** Finds the rows that add up others. A row must be labelled as a total would be, and its arithmetic must bear that out. */

import type { CellKind } from '../kinds.ts';
import { quoteRows, type Row } from '../row.ts';
import { Ledger, type Suspect } from './ledger.ts';
import { groupHeads } from './outline.ts';
import { Sums } from './sums.ts';
import type { Sign } from './suspects.ts';

export interface FoundTotals {
  lines: Set<number>;
  warnings: string[];
}

/** How many rows each suspect that is a total adds up. */
type Matches = Map<Suspect, { rows: number }>;

/** How many of the rows with one sign add up, and how many of those sum several rows. */
interface Tally {
  count: number;
  matched: number;
  several: number;
  /** The table begins or ends with a total. */
  atEdge: boolean;
}

/** Totals of totals go this deep. */
const LEVELS = 6;

/** Among many rows with one sign, some add up by chance. These say when the sign is a habit of the file. */
export const TOTAL_RULES: Record<Sign, (tally: Tally) => boolean> = {
  word: ({ count, matched, atEdge }) => matched * 2 >= count && (atEdge || matched > 1),
  phrase: ({ count, matched, several, atEdge }) => matched * 2 >= count && ((several > 0 && atEdge) || matched > 1),
  unlabelled: ({ count, matched, several, atEdge }) => matched === count && several > 0 && atEdge,
  group: ({ count, matched, several, atEdge }) => matched === count && several > 0 && atEdge && count > 1,
};

export async function findTotals(batches: AsyncIterable<Row[]>, columns: CellKind[]): Promise<FoundTotals> {
  const ledger = new Ledger(columns);
  for await (const rows of batches) for (const row of rows) ledger.add(row);
  const { suspects } = ledger;
  const edges = [suspects[0]?.since.rows === 0 && suspects[0], ledger.rest.rows === 0 && suspects.at(-1)];

  const hoped = matchAll(ledger, () => true);
  const atEdge = edges.some((suspect) => suspect && hoped.has(suspect));
  const isHabit = (sign: Sign): boolean => {
    const own = suspects.filter((suspect) => suspect.sign === sign);
    const found = own.flatMap((suspect) => hoped.get(suspect) ?? []);
    const several = found.filter(({ rows }) => rows > 1).length;
    return !ledger.overflowed && TOTAL_RULES[sign]({ count: own.length, matched: found.length, several, atEdge });
  };
  const habits = (Object.keys(TOTAL_RULES) as Sign[]).filter(isHabit);
  const isLoneLabel = suspects.length === 1 && ['word', 'phrase'].includes(suspects[0]?.sign ?? '');
  const totals = suspects.every(({ sign }) => habits.includes(sign))
    ? hoped
    : matchAll(
        ledger,
        (suspect, isProof) => habits.includes(suspect.sign) || (isProof && (edges.includes(suspect) || isLoneLabel)),
      );

  const [only] = suspects.length === 1 && suspects[0]?.sign === 'word' && totals.size === 0 ? suspects : [];
  const heads = only && groupHeads(ledger, only);
  if (heads) totals.set(only, { rows: heads.length });

  const left = [...(heads ?? []), ...suspects.filter((suspect) => totals.has(suspect)).map(({ row }) => row)];
  const isPlain = (suspect: Suspect): boolean =>
    suspect.sign === 'word' || (suspect.sign === 'phrase' && (habits.includes('phrase') || edges.includes(suspect)));
  const kept = suspects
    .filter((suspect) => !totals.has(suspect) && (!suspect.needsProof || edges.includes(suspect)) && isPlain(suspect))
    .map(({ row }) => row);
  const why = ledger.overflowed ? 'are too many to check' : 'are not shown to add up the others';
  const warnings = [
    left.length > 0 &&
      `Rows that add up others were left out, so that sums are right: ${quoteRows(left)} (options.totals).`,
    kept.length > 0 &&
      `Rows that look like totals but ${why} were kept, so sums count them: ${quoteRows(kept)}. options.skip_footer drops rows at the end.`,
  ];
  return { lines: new Set(left.map(({ line }) => line)), warnings: warnings.filter((warning) => warning !== false) };
}

/** Totals below their rows, then those above theirs, then any below that the second kind had hidden. */
function matchAll(ledger: Ledger, accepts: (suspect: Suspect, isProof: boolean) => boolean): Matches {
  const { suspects, rest, size } = ledger;
  const downward = suspects.map((suspect) => ({
    suspect,
    next: suspect.since,
    parts: [suspect.section, suspect.group],
  }));
  const upward = suspects
    .map((suspect, index) => ({ suspect, next: suspects[index + 1]?.since ?? rest, parts: [] }))
    .reverse();
  const matches: Matches = new Map();
  for (const steps of [downward, upward, downward]) {
    // Each level sums the rows since the last total of that level or a higher one.
    const levels = Array.from({ length: LEVELS }, () => new Sums(size));
    // A careless grand total adds the subtotals too.
    const everything = new Sums(size);
    for (const { suspect, next, parts } of steps) {
      for (const sums of [...levels, everything]) sums.add(next);
      const isSettled = steps === upward && matches.has(suspect);
      const ranges = isSettled ? [] : [...levels, next, everything, ...parts.filter(({ rows }) => rows > 1)];
      const index = ranges.findIndex((sums) => {
        const found = addsUp(suspect, sums);
        return found && accepts(suspect, found.isProof) && matches.set(suspect, { rows: sums.rows });
      });
      if (index !== -1) for (const level of levels.slice(0, index < LEVELS ? index + 1 : 1)) level.clear();
      else if (!matches.has(suspect)) for (const level of levels) level.addRow(suspect.figures);
      everything.addRow(suspect.figures);
    }
  }
  return matches;
}

/** A total may hold averages or shares beside its sums. */
function addsUp(
  { sign, needsProof, mayDiffer, figures, repeated }: Suspect,
  sums: Sums,
): { isProof: boolean } | undefined {
  if (sums.rows === 0) return undefined;
  const labelled = sign === 'word' || sign === 'phrase';
  const { agreeing, differing: unlike, isProof } = sums.compare(figures, labelled && !needsProof);
  const differing = Math.max(0, unlike - (agreeing > 0 && sums.rows > 1 ? repeated : 0));
  if (needsProof && !isProof) return undefined;
  const most = sums.rows > 1 && (mayDiffer || isProof) ? agreeing : 0;
  const isEnough = (labelled && isProof) || (differing <= most && (agreeing > 0 || sign === 'word'));
  return isEnough ? { isProof } : undefined;
}
