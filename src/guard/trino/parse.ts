import {
  BailErrorStrategy,
  CharStreams,
  CommonTokenStream,
  ParserRuleContext,
  PredictionMode,
  Token,
  TrinoSqlLexer,
  TrinoSqlParser,
} from '#trino-grammar';
import type { Span } from '../facts.ts';

/** A token of Trino's lexer. Its span counts UTF-16 units, where ANTLR counts code points. */
export interface Lexeme extends Span {
  text: string;
}

/** A rule of the grammar, under the name of the alternative that matched. */
export interface TrinoNode {
  kind: string;
  children: TrinoNode[];
  /** Its first and last lexeme, by index. */
  first: number;
  last: number;
}

export type ParsedSql = { lexemes: Lexeme[]; skipped: string[] } & (
  | { statement: TrinoNode }
  /** The index of the first lexeme that no statement can go on with; past the last one if the text ends early. */
  | { failedAt: number }
);

/** Lets a parse be stopped between two tokens, and notes how far the parser got. */
class WatchedTokens extends CommonTokenStream {
  furthest = 0;
  checkpoint = (): void => {};

  override consume(): void {
    this.checkpoint();
    super.consume();
    this.furthest = Math.max(this.furthest, this.index);
  }
}

/** Parses exactly one statement. `checkpoint` is called often, and may throw to give up. */
export function parseStatement(sql: string, checkpoint: () => void): ParsedSql {
  const lexer = new TrinoSqlLexer(CharStreams.fromString(sql));
  lexer.removeErrorListeners();
  const stream = new WatchedTokens(lexer);
  stream.checkpoint = checkpoint;
  stream.fill();

  const lexemes: Lexeme[] = [];
  const skipped: string[] = [];
  /** For each token, spaces and comments included, the number of lexemes before it. */
  const places: number[] = [];
  let start = 0;
  for (const token of stream.getTokens()) {
    places.push(lexemes.length);
    if (token.type === Token.EOF) break;
    const end = skipCodePoints(sql, start, token.stop - token.start + 1);
    const text = sql.slice(start, end);
    if (token.channel === Token.DEFAULT_CHANNEL) lexemes.push({ text, start, end });
    else skipped.push(text);
    start = end;
  }
  if (start !== sql.length) throw new Error("Trino's lexer passed over a part of the text.");

  // As in Trino itself: the quick mode is right whenever it succeeds, and only the full one can prove an error.
  const tree = attempt(stream, PredictionMode.SLL) ?? attempt(stream, PredictionMode.LL);
  if (!tree) return { lexemes, skipped, failedAt: places[stream.furthest] ?? lexemes.length };
  return { lexemes, skipped, statement: toNode(tree, places) };
}

function attempt(stream: WatchedTokens, mode: number): ParserRuleContext | undefined {
  stream.seek(0);
  stream.furthest = 0;
  const parser = new TrinoSqlParser(stream);
  parser.removeErrorListeners();
  parser.errorHandler = new BailErrorStrategy();
  parser.interpreter.predictionMode = mode;
  try {
    const tree = parser.singleStatement();
    while (stream.LA(1) === TrinoSqlLexer.SEMICOLON) stream.consume();
    // The rule itself does not ask for the end of the text.
    return stream.LA(1) === Token.EOF ? tree.statement() : undefined;
  } catch (error) {
    if (error instanceof Error && error.constructor.name === 'ParseCancellationException') return undefined;
    throw error;
  }
}

function toNode(root: ParserRuleContext, places: readonly number[]): TrinoNode {
  const leaf = (context: ParserRuleContext): TrinoNode => ({
    kind: context.constructor.name.replace(/Context$/, ''),
    children: [],
    first: places[context.start?.tokenIndex ?? 0] ?? 0,
    last: places[context.stop?.tokenIndex ?? 0] ?? 0,
  });
  const top = leaf(root);
  // A stack of our own: a long chain of joins or sums is deeper than the call stack allows.
  const pending: [ParserRuleContext, TrinoNode][] = [[root, top]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [context, node] = next;
    for (const child of context.children ?? []) {
      if (!(child instanceof ParserRuleContext)) continue;
      const converted = leaf(child);
      node.children.push(converted);
      pending.push([child, converted]);
    }
  }
  return top;
}

function skipCodePoints(text: string, from: number, count: number): number {
  let at = from;
  for (let left = count; left > 0; left -= 1) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return at;
}
