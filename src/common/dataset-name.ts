/** What a dataset may be called, and which spellings mean the same one. */

export const NAME_RULE =
  'A name is a letter of any script, then letters, digits or _, at most 128 in all and 200 bytes in UTF-8';

/** What a name goes on with, for a character class. Many scripts write their vowels as marks. */
export const NAME_CHARACTERS = String.raw`\p{L}\p{M}\p{Nd}_`;

const MOST_CHARACTERS = 128;
/** An export is a file of the dataset's name, and file systems allow 255 bytes. */
const MOST_BYTES = 200;

const SHAPE = new RegExp(`^\\p{L}[${NAME_CHARACTERS}]*$`, 'u');

/** Unicode counts some invisible characters as letters or marks. The Kelvin sign only poses as a `K`. */
const DECEPTIVE = /[\p{Default_Ignorable_Code_Point}\u212A]/u;

/**
 * One spelling for all that differ only in letter case or in how their accents are composed. `İ` becomes a plain `i`,
 * and a sigma takes its form from its place in the word.
 */
export function canonicalName(text: string): string {
  return text
    .toLowerCase()
    .normalize('NFC')
    .replace(/i\u0307+/g, 'i')
    .normalize('NFC')
    .replaceAll('ς', 'σ')
    .replace(/(?<=[\p{L}\p{M}])σ(?![\p{L}\p{M}])/gu, 'ς');
}

/** Takes any spelling, without a schema or a version. */
export function isDatasetName(spelling: string): boolean {
  const name = canonicalName(spelling);
  return !DECEPTIVE.test(spelling) && SHAPE.test(name) && name === withinLimits(name);
}

/** A name made of the words of any text, if it has some. */
export function nameFromWords(text: string): string | undefined {
  const words = canonicalName(text)
    .replace(/(?!\p{Cf})\p{Default_Ignorable_Code_Point}/gu, '')
    .match(/[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*/gu);
  return words ? canonicalName(withinLimits(words.join('_').replace(/^(?=\p{Nd})/u, 't_'))) : undefined;
}

function withinLimits(name: string): string {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MOST_BYTES));
  return [...name.slice(0, read)].slice(0, MOST_CHARACTERS).join('');
}
