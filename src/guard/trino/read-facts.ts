import { blankFacts, type SqlFacts } from '../facts.ts';
import { skimReferences, skimStatement } from '../skim.ts';
import { scanSql, syntaxOf } from '../tokens.ts';
import { type Lexeme, type ParsedSql, parseStatement } from './parse.ts';
import { explainSyntaxError } from './syntax-error.ts';
import { readSyntaxTree } from './syntax-tree.ts';

/** All that Trino itself passes over. */
const SPACE_OR_COMMENT = /^(?:[ \r\n\t]+|--[^\r\n]*\r?\n?|\/\*.*\*\/)$/s;

/** Names in backticks, empty, or starting with a digit: the grammar takes them only so that Trino can reject them. */
const BAD_NAME = /^(?:`|""$|(?!0x[\da-f_]+$|0o[0-7_]+$|0b[01_]+$|\d+e[+-]?\d+$)\d[\d_]*[a-z])/i;

/** These look like table functions to a skim, but are clauses of Trino's grammar. */
const CLAUSES = ['unnest', 'json_table'];

/** CURRENT_ROLE is reserved but is no expression, so only a skim ever meets it. */
const SESSION_WORD = /^current_(?:user|role|catalog|schema|path)$/;

/** Parses the text with Trino's grammar. It can take seconds: `checkpoint` is called often, and may throw to give up. */
export function readTrinoFacts(sql: string, checkpoint: () => void = () => {}): SqlFacts {
  const parsed = parseStatement(sql, checkpoint);
  const facts = readStatement(sql, parsed);
  facts.hasNestedComment = parsed.skipped.some((text) => text.startsWith('/*') && text.slice(2, -1).includes('/*'));
  if (!parsed.skipped.every((text) => SPACE_OR_COMMENT.test(text))) facts.unknownNodes.push('a comment of this kind');
  return facts;
}

function readStatement(sql: string, parsed: ParsedSql): SqlFacts {
  const { lexemes } = parsed;
  if (lexemes.every(({ text }) => text === ';')) return { ...blankFacts('trino'), statement: 'empty' };
  const badName = lexemes.findIndex(({ text }) => BAD_NAME.test(text));
  if ('failedAt' in parsed)
    return skim(sql, lexemes, badName === -1 ? parsed.failedAt : Math.min(badName, parsed.failedAt));
  if (parsed.statement.kind !== 'StatementDefault') {
    const command = lexemes[0]?.text.toUpperCase() ?? '';
    return { ...blankFacts('trino'), statement: { command: command === 'DESC' ? 'DESCRIBE' : command } };
  }
  return badName === -1 ? readSyntaxTree(sql, parsed.statement, lexemes) : skim(sql, lexemes, badName);
}

function skim(sql: string, lexemes: readonly Lexeme[], failedAt: number): SqlFacts {
  const { tokens } = scanSql(sql);
  const references = skimReferences(tokens);
  return {
    ...blankFacts('trino'),
    ...references,
    tableFunctions: references.tableFunctions.filter((name) => !CLAUSES.includes(name)),
    specialColumns: tokens.map(syntaxOf).filter((word) => SESSION_WORD.test(word)),
    statement: skimStatement(tokens),
    syntaxError: explainSyntaxError(sql, tokens, lexemes[failedAt]),
  };
}
