/** Reads unfinished SQL, which no parser would take, as names and bracketed groups. */

export interface Term {
  /** A bare word in lower case, or a mark. */
  word?: string;
  /** The parts of a name such as `schema."table"`. */
  path?: string[];
  /** What is between a pair of brackets. */
  group?: Term[];
  /** It stands for the name that is being typed. */
  cursor?: true;
}

export interface Typing {
  /** The parts before the last dot. */
  qualifier: string[];
  /** The last part so far, as written, without its opening quote. */
  text: string;
  quoted: boolean;
}

export const WORD_CHARACTER = String.raw`[\p{L}\p{M}\p{Nd}_]`;

const COMMENT = String.raw`--.*|/\*[^]*?(?:\*/|$)`;
const STRING = String.raw`'[^']*'?|\$\$[^]*?(?:\$\$|$)`;
const PART = `"(?:[^"]|"")*"?|${WORD_CHARACTER}+`;
const LEXEME = new RegExp(
  String.raw`(?<comment>${COMMENT})|${STRING}|(?<name>(?:${PART})(?:\.(?:${PART}|\*)?)*)|\S`,
  'gu',
);
const PARTS = new RegExp(String.raw`${PART}|\*`, 'gu');
const CLOSED_QUOTES = /^"(?:[^"]|"")*"$/;
const CLOSED_TEXT = /^(?:'[^']*'|\$\$.*\$\$|\/\*.*\*\/)$/s;

function unquoted(part: string): string {
  return part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part;
}

function termsOf(lexemes: RegExpExecArray[]): Term[] {
  return lexemes.flatMap(({ 0: text, groups }): Term[] => {
    if (groups?.comment) return [];
    const word = text.toLowerCase();
    if (!groups?.name || /^\d/.test(text)) return [{ word }];
    return [{ path: text.match(PARTS)?.map(unquoted), word: /[".]/.test(text) ? undefined : word }];
  });
}

function grouped(terms: Term[]): Term[] {
  const top: Term[] = [];
  const open: Term[][] = [];
  for (const term of terms) {
    const current = open.at(-1) ?? top;
    if (/^[([{]$/.test(term.word ?? '')) {
      const group: Term[] = [];
      current.push({ group });
      open.push(group);
    } else if (/^[)\]}]$/.test(term.word ?? '')) open.pop();
    else current.push(term);
  }
  return top;
}

function typingOf(name: string): Typing | undefined {
  const parts: string[] = name.match(PARTS) ?? [];
  const dotted = name.endsWith('.') && !parts.at(-1)?.endsWith('.');
  const last = (!dotted && parts.pop()) || '';
  if (CLOSED_QUOTES.test(last) || last === '*' || /^\d+(?:\.|$)/.test(name)) return undefined;
  const quoted = last.startsWith('"');
  return { qualifier: parts.map(unquoted), text: quoted ? last.slice(1) : last, quoted };
}

/** How much of the text after the cursor belongs to the quoted name that the cursor is in, with its closing quote. */
export function restOfQuoted(after: string): number {
  const [line = ''] = after.split('\n', 1);
  // With an even number, they all belong to other names.
  const isClosed = line.split('"').length % 2 === 0;
  return isClosed ? (/^(?:[^"]|"")*"/.exec(line)?.[0].length ?? 0) : 0;
}

/** Gives nothing where no name can be typed: in a string, a comment or a number. */
export function readAround(before: string, after: string): { typing: Typing; terms: Term[] } | undefined {
  const lexemes = [...before.matchAll(LEXEME)];
  const last = lexemes.at(-1);
  const touching = last && last.index + last[0].length === before.length ? last : undefined;
  if (touching && /^(?:'|\$\$|--|\/\*)/.test(touching[0]) && !CLOSED_TEXT.test(touching[0])) return undefined;
  const name = touching?.groups?.name ?? '';
  const typing = typingOf(name);
  if (!typing) return undefined;
  if (name) lexemes.pop();
  const rest = typing.quoted
    ? after.slice(restOfQuoted(after))
    : after.replace(new RegExp(`^${WORD_CHARACTER}+`, 'u'), '');
  return { typing, terms: grouped([...termsOf(lexemes), { cursor: true }, ...termsOf([...rest.matchAll(LEXEME)])]) };
}
