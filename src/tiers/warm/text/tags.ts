/** Terms about a row rather than in it. No word starts with their marks. */
import { termsOf, wordsOf } from './words.ts';

export const SPEAKER = '@';
const DATE = '#';
export const ASKS = '?';
export const TELLS_TIME = '~';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const TIME_WORDS =
  /\b(yesterday|today|tonight|tomorrow|ago|recently|since|(last|next|this) (night|week|weekend|month|year|spring|summer|autumn|fall|winter)|(mon|tues|wednes|thurs|fri|satur|sun)day|(19|20)\d\d)\b/i;
/** As in a transcript: "Ada: hello", perhaps after a time in brackets. */
const NAME_FIRST = /^(?:[[(][^\])]{1,60}[\])] ?)?(\p{Lu}[\p{L}.'-]{0,30}(?: \p{Lu}[\p{L}.'-]{0,30})?): /u;
const CHAT_ROLES = new Set(['user', 'assistant', 'system', 'tool']);

export function dateTags(ts: string): string[] {
  const [year, month, day] = ts.slice(0, 10).split('-').map(Number);
  return [`${DATE}y${year}`, `${DATE}m${month}`, `${DATE}m${month}d${day}`];
}

/** The tags of the dates that a query names: "2024-05-08", "8 May", "May 8th", "in May" or "2024". */
export function dateTagsIn(query: string): string[] {
  const words = wordsOf(query);
  const dayAt = (index: number): string | undefined => /^0?(\d\d?)(st|nd|rd|th)?$/.exec(words[index] ?? '')?.[1];
  const named = words.flatMap((word, at) => {
    if (/^(19|20)\d\d$/.test(word)) return [`${DATE}y${word}`];
    const month = MONTHS.indexOf(word) + 1;
    if (month === 0) return [];
    const day = dayAt(at + 1) ?? dayAt(words[at - 1] === 'of' ? at - 2 : at - 1);
    if (day) return [`${DATE}m${month}`, `${DATE}m${month}d${day}`];
    const verb = word === 'may' && !/\b(in|of|during|since|last|early|late|mid)[ -]may\b|\bmay,? \d{4}/i.test(query);
    return verb ? [] : [`${DATE}m${month}`];
  });
  return [...new Set([...named, ...(query.match(/\b\d{4}-\d\d-\d\d/g) ?? []).flatMap(dateTags)])];
}

export function turnTags(content: string, role: string, metadata: Record<string, unknown> = {}): string[] {
  const names = [metadata.speaker, metadata.name, NAME_FIRST.exec(content)?.[1], !CHAT_ROLES.has(role) && role];
  return [
    ...new Set(names.flatMap((name) => (typeof name === 'string' ? termsOf(name).map((term) => SPEAKER + term) : []))),
    ...(content.slice(-200).includes('?') ? [ASKS] : []),
    ...(TIME_WORDS.test(content) ? [TELLS_TIME] : []),
  ];
}
