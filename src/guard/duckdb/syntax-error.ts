import { shorten } from '../../common/text.ts';
import { hintForKeyword, hintForUnclosed } from '../slips.ts';
import { describePosition, syntaxOf, type Token } from '../tokens.ts';
import { hintForSyntax } from './habits.ts';

export interface ParserFailure {
  message: string;
  /** In UTF-8 bytes. */
  offset: number | undefined;
}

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
