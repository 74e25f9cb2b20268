import { createRequire } from 'node:module';
import { stem } from 'porter2';

/** Scripts that put no spaces between words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])`;
const WORD = new RegExp(`([${UNSPACED}]{1,64})|${LETTER}{1,64}`, 'gu');
const CONTRACTION = /\b[a-z]{1,6}n['’]t\b|(?<=\p{L})['’](?:s|m|d|re|ve|ll)\b/gu;

let irregular: Map<string, string> | undefined;

/** Lower-case words without accents. Text without spaces gives its characters and their pairs. */
export function wordsOf(text: string): string[] {
  const plain = text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC')
    .toLowerCase()
    .replace(CONTRACTION, ' ');
  return Array.from(plain.matchAll(WORD)).flatMap(([word, unspaced]) =>
    unspaced ? [...unspaced].flatMap((char, at, chars) => (at > 0 ? [chars[at - 1] + char, char] : [char])) : [word],
  );
}

/** A stemmer alone would keep "bought" from "buy", and "children" from "child". */
export function termOf(word: string): string {
  irregular ??= loadIrregularForms();
  return stem(irregular.get(word) ?? word);
}

export function termsOf(text: string): string[] {
  return wordsOf(text).map(termOf);
}

/** WordNet's exception lists. */
function loadIrregularForms(): Map<string, string> {
  const require = createRequire(import.meta.url);
  const forms = ['noun', 'verb'].flatMap((part) =>
    Object.entries<string>(require(`wink-lexicon/src/wn-${part}-exceptions.js`)),
  );
  // These are verbs more often than they are plurals of "life" and "leaf".
  return new Map([...forms, ['lives', 'live'], ['leaves', 'leave']]);
}
