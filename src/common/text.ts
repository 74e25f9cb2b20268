import { distance } from 'fastest-levenshtein';

/** Cuts text to `length` UTF-16 units without splitting a surrogate pair. */
export function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${cut(text, length)}…`;
}

/** The candidate that `word` is most likely a slip for, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = cut(word, 128).toLowerCase();
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const edits = distance(typed, known);
    const close = edits <= Math.max(2, typed.length / 3) || known.includes(typed) || typed.includes(known);
    if (close && (!best || edits < best.edits)) best = { candidate, edits };
  }
  return best?.candidate;
}

/** A sentence to open a hint with, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? '' : `Did you mean "${match}"? `;
}

/** Quotes the first few names and counts the rest, so that a message stays short. */
export function listNames(names: readonly string[], most = 8): string {
  const shown = names.slice(0, most).map((name) => `"${shorten(name, 128)}"`);
  return names.length > most ? `${shown.join(', ')} and ${names.length - most} more` : shown.join(', ');
}

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

/** A regular expression that matches just this text. */
export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
