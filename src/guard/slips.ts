// Hints for the mistakes that are the same in every dialect.
import { syntaxOf, type Token } from './tokens.ts';

/** Words after which a table, column or alias is due. */
const BEFORE_A_NAME = new Set(['select', 'from', 'join', 'as', 'by', 'where', 'and', 'or', 'on', ',', '(']);

/** Words so seldom meant as names that advice to quote them would mislead. */
const CLAUSE_WORDS = new Set(['select', 'from', 'where', 'as', 'and', 'or', 'not', 'by', 'on', 'join', 'with']);

export function hintForUnclosed(sql: string, tokens: readonly Token[]): string | undefined {
  if ((tokens.at(-1)?.end ?? 0) > sql.length) {
    return "Close the quote. Inside a string, write a quote twice, as in 'it''s'; a backslash does not escape it.";
  }
  const count = (symbol: string): number => tokens.filter((token) => syntaxOf(token) === symbol).length;
  const [opened, closed] = [count('('), count(')')];
  return opened === closed ? undefined : `The brackets do not match: ${opened} open and ${closed} close.`;
}

/** The parser stops at a keyword used as a name, or just after it. */
export function hintForKeyword(
  tokens: readonly Token[],
  at: number,
  keywords: ReadonlySet<string>,
): string | undefined {
  for (const index of [at, at - 1]) {
    const word = syntaxOf(tokens[index]);
    const isInPlaceOfName = BEFORE_A_NAME.has(syntaxOf(tokens[index - 1])) && syntaxOf(tokens[index + 1]) !== 'by';
    if (isInPlaceOfName && keywords.has(word) && !CLAUSE_WORDS.has(word)) {
      return `${word.toUpperCase()} is a keyword. If it is a name here, write it in double quotes: "${word}".`;
    }
  }
  return undefined;
}
