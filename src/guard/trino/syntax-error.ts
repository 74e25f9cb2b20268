import { didYouMean, shorten } from '../../common/text.ts';
import { hintForKeyword, hintForUnclosed } from '../slips.ts';
import { describePosition, syntaxOf, type Token } from '../tokens.ts';
import { hintForFunction, hintForSyntax } from './habits.ts';
import { KNOWN_FUNCTIONS } from './known-functions.ts';
import type { Lexeme } from './parse.ts';

/** The words that Trino does not take as a bare name. */
const RESERVED: ReadonlySet<string> = new Set(
  `alter and as between by case cast constraint create cross cube deallocate delete describe distinct drop else end
  escape except execute exists extract false for from full group grouping having in inner insert intersect into is join
  left like listagg natural normalize not null on or order outer prepare recursive right rollup select skip table then
  trim true uescape union unnest using values when where with`.split(/\s+/),
);

/** `found` is what the parser stopped at; nothing means the end of the text. */
export function explainSyntaxError(
  sql: string,
  tokens: readonly Token[],
  found: Lexeme | undefined,
): { message: string; hint: string } {
  const index = found?.start ?? sql.trimEnd().length;
  const cause = found ? `syntax error at or near "${shorten(found.text, 80)}"` : 'the text ends too early';
  const at = found ? tokens.findIndex(({ end }) => end > index) : tokens.length;
  const hint =
    hintForLexeme(found?.text ?? '') ??
    hintForSyntax(wordsOf(tokens)) ??
    hintForUnclosed(sql, tokens) ??
    hintForKeyword(tokens, at, RESERVED) ??
    'Check the text at and just before that point. The dialect is Trino SQL, which is close to the standard.';
  return { message: `Trino SQL error at ${describePosition(sql, index)}: ${cause}.`, hint };
}

/** `start` is where the text calls it. */
export function explainUnknownFunction(sql: string, name: string, start: number): { message: string; hint: string } {
  return {
    message: `Trino SQL error at ${describePosition(sql, start)}: no function "${shorten(name, 128)}".`,
    hint: hintForFunction(name) ?? `${didYouMean(name, KNOWN_FUNCTIONS)}Use the built-in functions of Trino 476.`,
  };
}

function hintForLexeme(text: string): string | undefined {
  if (text.startsWith('`')) return 'Put names in double quotes, not backticks: "Order ID".';
  if (/^\d[\d_]*[a-z]/i.test(text)) return 'Put a name that starts with a digit in double quotes.';
  if (text === '#') return 'Start a comment with --.';
  if (/^[\p{Z}\p{Cf}]/u.test(text)) return 'That is a Unicode space, such as U+00A0. Replace it with a plain one.';
  if (/^(?!\p{ASCII})[\p{L}\p{M}\p{Nd}]/u.test(text)) return 'Put a name with letters beyond A to Z in double quotes.';
  return undefined;
}

function wordsOf(tokens: readonly Token[]): string {
  const isBareInterval = (token: Token, at: number): boolean =>
    token.kind === 'number' && syntaxOf(tokens[at - 1]) === 'interval';
  return tokens.map((token, at) => syntaxOf(token) || (isBareInterval(token, at) ? '0' : '_')).join(' ');
}
