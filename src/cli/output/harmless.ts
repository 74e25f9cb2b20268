/** Control characters drive a terminal; separators and direction overrides rearrange what it shows. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function spell(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Spells unsafe characters as JSON would, so the text stays on one line. */
export function harmlessLine(text: string): string {
  return text.replace(UNSAFE, spell);
}

/** Keeps line breaks. JSON text keeps its meaning, since it can hold the other characters only inside strings. */
export function harmlessText(text: string): string {
  return text.split('\n').map(harmlessLine).join('\n');
}
