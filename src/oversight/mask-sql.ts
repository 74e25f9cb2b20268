import { NAME_CHARACTERS } from '../common/dataset-name.ts';
import { scanSql, syntaxOf, type Token } from '../guard/tokens.ts';

/** Which bare words are known to be names. In a filter, and in SQL that failed, any other may be a value without its quotes. */
export type KeptNames = 'all' | 'fields' | 'tables';

const KEYWORDS = new Set(
  `all alter and as asc between by case cast copy create cross delete desc distinct drop else end except exclude exists
  false from full group having ilike in inner insert intersect interval into is join left like limit not null offset on
  or order outer over qualify right select set table then true union update using values when where with`.split(/\s+/),
);
const COMPARISONS = new Set(['=', '<', '>', '!', 'in', 'like', 'ilike', 'is', 'not', 'between']);
const TABLE_NAME = new RegExp(`^[\\p{L}_][${NAME_CHARACTERS}.]*(@\\d+)?$`, 'u');

/** The shape of a query or a filter, without its comments, strings, numbers and quoted text. */
export function maskSql(sql: string, names: KeptNames): string {
  const { tokens } = scanSql(sql);
  const shown = new Set(tokens.flatMap((_, at) => (names === 'fields' ? fieldBefore : tableAfter)(tokens, at)));
  return tokens
    .map((token, at) => {
      const before = tokens[at - 1];
      const gap = before && token.start > before.end ? ' ' : '';
      const text = sql.slice(token.start, token.end);
      if (token.kind === 'symbol' || shown.has(token)) return gap + text;
      if (token.kind === 'string') return `${gap}'…'`;
      if (token.kind === 'name') return `${gap}"…"`;
      // The scanner reads 0x1F as a number and a word.
      const isNumber = token.kind === 'number' || (before?.kind === 'number' && gap === '');
      return gap + (!isNumber && (names === 'all' || KEYWORDS.has(token.value)) ? text : '…');
    })
    .join('');
}

function tableAfter(tokens: Token[], at: number): Token[] {
  const leads = ['from', 'join'].includes(syntaxOf(tokens[at])) && syntaxOf(tokens[at - 1]) !== 'distinct';
  return leads ? dottedName(tokens, at + 1, 1).filter(({ value }) => TABLE_NAME.test(value)) : [];
}

/** A field opens its condition, so in `a = b is …` the `b` is none. */
function fieldBefore(tokens: Token[], at: number): Token[] {
  const parts = COMPARISONS.has(syntaxOf(tokens[at])) ? dottedName(tokens, at - 1, -1) : [];
  const opening = tokens[at - 2 * parts.length];
  const opens = !opening || ['and', 'or', 'not', '('].includes(syntaxOf(opening));
  return opens ? parts.filter(({ kind }) => kind === 'word') : [];
}

function dottedName(tokens: Token[], at: number, step: 1 | -1): Token[] {
  const parts: Token[] = [];
  for (let token = tokens[at]; token?.kind === 'word' || token?.kind === 'name'; ) {
    parts.push(token);
    const next = at + 2 * step * parts.length;
    token = syntaxOf(tokens[next - step]) === '.' ? tokens[next] : undefined;
  }
  return parts;
}
