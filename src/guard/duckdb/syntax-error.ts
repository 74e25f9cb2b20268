import { shorten } from '../../common/text.ts';
import { describePosition, syntaxOf, type Token } from '../tokens.ts';
import { hintForSyntax } from './habits.ts';

export interface ParserFailure {
  message: string;
  /** In UTF-8 bytes. */
  offset: number | undefined;
}

/** Words after which a table, column or alias is due. */
const BEFORE_A_NAME = new Set(['select', 'from', 'join', 'as', 'by', 'where', 'and', 'or', 'on', ',', '(']);

/** Words so seldom meant as names that advice to quote them would mislead. */
const CLAUSE_WORDS = new Set(['select', 'from', 'where', 'as', 'and', 'or', 'not', 'by', 'on', 'join', 'with']);

/** `keywords` are those that DuckDB does not take as a bare name. */
export function explainSyntaxError(
  sql: string,
  tokens: readonly Token[],
  failure: ParserFailure,
  keywords: ReadonlySet<string>,
): { message: string; hint: string } {
  const at = tokenAt(sql, tokens, failure.offset);
  const token = tokens[at];
  const place = token ? ` at ${describePosition(sql, token.start)}` : '';
  const cause = shorten(failure.message.split('\n', 1)[0] ?? '', 200).replace(/\.$/, '');
  const hint =
    hintForSyntax(tokens.map((each) => syntaxOf(each) || '_').join(' ')) ??
    hintForUnclosed(sql, tokens) ??
    hintForKeyword(tokens, at, keywords) ??
    'Check the text at and just before that point. The dialect is DuckDB SQL, which is close to PostgreSQL.';
  return { message: `DuckDB SQL error${place}: ${cause}.`, hint };
}

/** DuckDB counts bytes after it has turned each Unicode space between tokens into a plain one. */
function tokenAt(sql: string, tokens: readonly Token[], offset: number | undefined): number {
  if (offset === undefined) return -1;
  let bytes = 0;
  let end = 0;
  return tokens.findIndex((token) => {
    const gap = sql.slice(end, token.start).replace(/[\s\u200B-\u200F\u2060]/g, ' ');
    bytes += Buffer.byteLength(gap) + Buffer.byteLength(sql.slice(token.start, token.end));
    end = token.end;
    return bytes > offset;
  });
}

function hintForUnclosed(sql: string, tokens: readonly Token[]): string | undefined {
  if ((tokens.at(-1)?.end ?? 0) > sql.length) {
    return "Close the quote. Inside a string, write a quote twice, as in 'it''s'; a backslash does not escape it.";
  }
  const count = (symbol: string): number => tokens.filter((token) => syntaxOf(token) === symbol).length;
  const [opened, closed] = [count('('), count(')')];
  return opened === closed ? undefined : `The brackets do not match: ${opened} open and ${closed} close.`;
}

/** The parser stops at a keyword used as a name, or just after it. */
function hintForKeyword(tokens: readonly Token[], at: number, keywords: ReadonlySet<string>): string | undefined {
  for (const index of [at, at - 1]) {
    const word = syntaxOf(tokens[index]);
    const isInPlaceOfName = BEFORE_A_NAME.has(syntaxOf(tokens[index - 1])) && syntaxOf(tokens[index + 1]) !== 'by';
    if (isInPlaceOfName && keywords.has(word) && !CLAUSE_WORDS.has(word)) {
      return `${word.toUpperCase()} is a keyword. If it is a name here, write it in double quotes: "${word}".`;
    }
  }
  return undefined;
}
