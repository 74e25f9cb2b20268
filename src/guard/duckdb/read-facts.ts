import { CisternError } from '../../common/errors.ts';
import type { Session } from '../../relations/session.ts';
import { blankFacts, type SqlFacts, type StatementKind } from '../facts.ts';
import { skimReferences, skimStatement } from '../skim.ts';
import { scanSql, syntaxOf, type Token } from '../tokens.ts';
import { explainSyntaxError } from './syntax-error.ts';
import { readSyntaxTree } from './syntax-tree.ts';

type Serialized =
  | { error: false; statements?: unknown[] }
  | { error: true; error_type: string; error_message: string; position?: string };

const UNICODE_SPACE = /[\u00A0\u2000-\u200F\u202F\u205F\u2060\u3000\uFEFF]/;
const SERIALIZE = 'SELECT json_serialize_sql($1::VARCHAR, skip_null := true, skip_empty := true)';
const KEYWORDS = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'";

/** Parses the text with DuckDB's own parser. Nothing in it is bound or run. */
export async function readDuckdbFacts(session: Session, sql: string): Promise<SqlFacts> {
  const { tokens, blockComments } = scanSql(sql);
  const facts = await readStatements(session, sql, tokens);
  facts.hasNestedComment = blockComments.some(({ inside }) => inside.includes('/*'));
  // DuckDB first replaces Unicode spaces outside quotes, in a pass that knows no block comments. A quote in one
  // turns that pass inside out: it then changes the spaces in strings, and leaves the others to be read as names.
  const misleading = blockComments.find(({ inside }) => /['"]|\$\w*\$|--/.test(inside));
  if (misleading && UNICODE_SPACE.test(sql.slice(misleading.start))) {
    facts.unknownNodes.push('a Unicode space, such as U+00A0, after a /* comment */ that holds a quote or --');
  }
  return facts;
}

async function readStatements(session: Session, sql: string, tokens: Token[]): Promise<SqlFacts> {
  const parsed: Serialized = JSON.parse(String((await session.rows(SERIALIZE, [sql]))[0]?.[0]));
  if (!parsed.error) {
    const { statements = [] } = parsed;
    if (statements.length === 1) return readSyntaxTree(statements[0]);
    return { ...blankFacts('duckdb'), statement: statements.length === 0 ? 'empty' : 'multiple' };
  }
  const { error_message: message, position } = parsed;
  if (message.startsWith('Only SELECT statements')) return { ...blankFacts('duckdb'), statement: otherKind(tokens) };
  if (message.startsWith('Max expression depth')) {
    throw new CisternError(
      'limit_exceeded',
      'The SQL chains or nests more operations than DuckDB can parse.',
      'Use IN or a list in place of a long chain, or name the inner steps in a WITH clause.',
    );
  }
  const keywords = new Set((await session.rows(KEYWORDS)).map(([keyword]) => String(keyword)));
  const offset = position === undefined ? undefined : Number(position);
  return {
    ...blankFacts('duckdb'),
    ...skimReferences(tokens),
    statement: skimStatement(tokens),
    syntaxError: explainSyntaxError(sql, tokens, { message, offset }, keywords),
  };
}

/** Names a statement that parses, but not as a query. DuckDB gives no tree for it. */
function otherKind(tokens: Token[]): StatementKind {
  const kind = skimStatement(tokens);
  if (kind !== 'query') return kind;
  const pivots = tokens.some((token) => ['pivot', 'pivot_wider'].includes(syntaxOf(token)));
  return pivots ? 'open_pivot' : { command: 'a statement of this kind' };
}
