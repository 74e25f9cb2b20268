/** Orders tables by a search. Only what the caller may see is counted, so an order tells nothing of the rest. */
import { canonicalName } from '../../common/dataset-name.ts';
import { escapePattern } from '../../common/text.ts';
import { keywordsOf, weighted } from '../../text/query.ts';
import { termsOf } from '../../text/words.ts';
import { type SearchEntry, spaced, WEIGHTS } from './entry.ts';
import type { Nearness } from './meaning.ts';

/** These say that a table is sought, and not which. */
const FRAMING = new Set(termsOf('table dataset data list file make create save store find show earlier'));
const FRAMING_WEIGHT = 0.2;
const SHORTEST_PART = 4;
/** Beside the share of the search's words that a table has, which is at most 1. */
const BONUS = {
  wholeName: 100,
  startOfName: 0.5,
  shareOfName: 0.15,
  everyWord: 0.1,
  secondMention: 0.2,
  deviation: 0.15,
};
/** Without a word in common, a table must stand out by `least` deviations, and be `within` so many of the nearest. */
const BY_MEANING = { least: 2.5, within: 1.5, most: 10 };

interface Ranking {
  search: string;
  /** Whether notes and SQL count. */
  withPast: boolean;
}

interface Scored {
  entry: SearchEntry;
  score: number;
  matches: boolean;
  near: number;
}

/** Scores the words first, so that a model can embed the search meanwhile. */
export function byWords(entries: SearchEntry[], ranking: Ranking): Scored[] {
  // V8 takes 0 for an integer, and would rebuild every one of these when the first gets a fraction. It takes -0 for a double.
  const scored = entries.map((entry) => ({ entry, score: -0, matches: false, near: -0 }));
  addKeywords(scored, ranking);
  addSpelling(scored, ranking);
  return scored;
}

/** The entries that match, best first, and whether any of them has a word of the search. */
export function rank(
  scored: Scored[],
  ranking: Ranking,
  nearness?: Nearness,
): { matches: SearchEntry[]; hasWords: boolean } {
  const hasWords = scored.some(({ matches }) => matches);
  if (nearness) addMeaning(scored, ranking, nearness);
  const matches = scored
    .filter(({ matches }) => matches)
    .sort((a, b) => b.score - a.score || (a.entry.name < b.entry.name ? -1 : 1))
    .map(({ entry }) => entry);
  return { matches, hasWords };
}

/** A rare word counts for more, and so does one in a name. */
function addKeywords(scored: Scored[], { search, withPast }: Ranking): void {
  const sought = weighted(keywordsOf(spaced(search), true)).filter(({ prefix }) => !prefix);
  const anyTerm = anyOf(sought.map(({ text }) => text));
  const likely = scored.filter(({ entry }) => anyTerm.test(entry.vocabulary));
  const terms = sought.map(({ text, weight }) => {
    const found = likely.filter(({ entry }) => entry.vocabulary.includes(text) && weightIn(entry, text, withPast) > 0);
    const rarity = Math.log(1 + scored.length / Math.max(found.length, 1));
    const emphasis = FRAMING.has(text) ? FRAMING_WEIGHT : weight;
    return { text, found, isTelling: emphasis === 1, weight: rarity * emphasis };
  });
  const total = terms.reduce((sum, { weight }) => sum + weight, 0);
  const onlyFraming = !terms.some(({ isTelling }) => isTelling);
  for (const { text, found, isTelling, weight } of terms) {
    for (const each of found) {
      const { nameTerms } = each.entry;
      each.score += (weightIn(each.entry, text, withPast) * weight) / total;
      if (isTelling && nameTerms.includes(text)) each.score += BONUS.shareOfName / nameTerms.length;
      each.matches ||= isTelling || onlyFraming;
    }
  }
}

function weightIn({ labels, past, name }: SearchEntry, term: string, withPast: boolean): number {
  const inLabels = labels.terms.get(term) ?? 0;
  const inPast = (withPast && past?.terms.get(term)) || 0;
  const weight = Math.max(inLabels, inPast) + BONUS.secondMention * Math.min(inLabels, inPast);
  // Some names, and some languages, run their words together.
  return weight || (term.length >= SHORTEST_PART && name.includes(term) ? WEIGHTS.sql : 0);
}

/** Finds a part of a word, in any script. A name is stored in its canonical form, and other text as it was given. */
function addSpelling(scored: Scored[], { search }: Ranking): void {
  const whole = canonicalName(search);
  // The longest rules out the most.
  const words = search
    .split(/\s+/)
    .sort((a, b) => b.length - a.length)
    .map((word) => anyOf([word.toLowerCase(), canonicalName(word)]));
  for (const each of scored) {
    const { name, searchText } = each.entry;
    if (!words.every((word) => word.test(searchText))) continue;
    each.matches = true;
    each.score += BONUS.everyWord * (name.includes(whole) ? 2 : 1);
    if (name.startsWith(whole)) each.score += name === whole ? BONUS.wholeName : BONUS.startOfName;
  }
}

/** One pattern goes through a text quicker than a search for each word does. */
function anyOf(words: string[]): RegExp {
  return new RegExp([...new Set(words)].map(escapePattern).join('|'));
}

function addMeaning(scored: Scored[], { withPast }: Ranking, nearness: Nearness): void {
  for (const each of scored) {
    const { labels, past } = each.entry;
    each.near = Math.max(nearness(labels), withPast && past ? nearness(past) : 0, 0);
    each.score += BONUS.deviation * each.near;
  }
  const nearest = scored.reduce((most, { near }) => Math.max(most, near), 0);
  const least = Math.max(BY_MEANING.least, nearest - BY_MEANING.within);
  const close = scored.filter(({ near }) => near >= least).sort((a, b) => b.near - a.near);
  for (const each of close.slice(0, BY_MEANING.most)) each.matches = true;
}
