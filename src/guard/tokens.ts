import { foldName } from './names.ts';

export interface Token {
  /** `name` is a quoted identifier; `word` is a keyword or a bare one. */
  kind: 'word' | 'name' | 'string' | 'number' | 'symbol';
  /** A word in lower case, the inside of quotes, or the text itself. */
  value: string;
  start: number;
  end: number;
}

export interface ScannedSql {
  tokens: Token[];
  /** Each runs from its opening to the first close, or to the end of the text. */
  blockComments: { start: number; inside: string }[];
}

const SPACE = /[\s\u200B-\u200F\u2060]+|--[^\n\r]*/y;
const WORD = /(?:[A-Za-z_]|[^\p{ASCII}\s\u200B-\u200F\u2060])(?:[\w$]|[^\p{ASCII}\s\u200B-\u200F\u2060])*/uy;
const NUMBER = /\d[\d_]*(?:\.[\d_]*)?(?:[eE][+-]?\d+)?/y;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_\P{ASCII}][\w\P{ASCII}]*)?\$/uy;

/**
 * Splits SQL into tokens in one pass, whether or not it is valid. Tokens size the text and word errors.
 * They never accept a query: only the engine's own grammar does.
 */
export function scanSql(sql: string): ScannedSql {
  const scanned: ScannedSql = { tokens: [], blockComments: [] };
  let at = 0;
  while (at < sql.length) {
    const space = matchAt(SPACE, sql, at);
    if (space) {
      at += space.length;
    } else if (sql.startsWith('/*', at)) {
      const close = sql.indexOf('*/', at + 2);
      const end = close === -1 ? sql.length : close + 2;
      // The last star stays, because it can also end an opening, as in `/*/`.
      scanned.blockComments.push({ start: at, inside: sql.slice(at + 2, end - 1) });
      at = end;
    } else {
      const token = readToken(sql, at);
      scanned.tokens.push(token);
      at = token.end;
    }
  }
  return scanned;
}

/** The text of a keyword or symbol, and nothing for a string or quoted name, which can spell anything. */
export function syntaxOf(token: Token | undefined): string {
  return token?.kind === 'word' || token?.kind === 'symbol' ? token.value : '';
}

/** Lines and columns count from 1, and columns count characters. */
export interface Position {
  line: number;
  column: number;
}

export function positionOf(sql: string, index: number): Position {
  const lines = sql.slice(0, index).split(/\r\n|\r|\n/);
  return { line: lines.length, column: [...(lines.at(-1) ?? '')].length + 1 };
}

export function describePosition(sql: string, index: number): string {
  const { line, column } = positionOf(sql, index);
  return `line ${line}, column ${column}`;
}

function readToken(sql: string, start: number): Token {
  const first = sql.charAt(start);
  if (first === "'") return readQuoted(sql, start, start, 'string');
  if (first === '"' || first === '`') return readQuoted(sql, start, start, 'name');
  if ((first === 'e' || first === 'E') && sql[start + 1] === "'") return readQuoted(sql, start, start + 1, 'string');
  const tag = matchAt(DOLLAR_QUOTE, sql, start);
  if (tag) {
    const found = sql.indexOf(tag, start + tag.length);
    const close = found === -1 ? sql.length : found;
    return { kind: 'string', value: sql.slice(start + tag.length, close), start, end: close + tag.length };
  }
  const word = matchAt(WORD, sql, start);
  if (word) return { kind: 'word', value: foldName(word), start, end: start + word.length };
  const number = matchAt(NUMBER, sql, start);
  if (number) return { kind: 'number', value: number, start, end: start + number.length };
  return { kind: 'symbol', value: first, start, end: start + 1 };
}

function readQuoted(sql: string, start: number, open: number, kind: 'string' | 'name'): Token {
  const quote = sql.charAt(open);
  const backslashEscapes = open > start;
  let at = open + 1;
  while (at < sql.length && (sql[at] !== quote || sql[at + 1] === quote)) {
    at += sql[at] === quote || (backslashEscapes && sql[at] === '\\') ? 2 : 1;
  }
  return { kind, value: sql.slice(open + 1, at).replaceAll(quote + quote, quote), start, end: at + 1 };
}

function matchAt(pattern: RegExp, sql: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(sql)?.[0];
}
