import type { SqlFacts, StatementKind } from './facts.ts';
import { syntaxOf, type Token } from './tokens.ts';

const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/** How statements other than queries begin, in any of the dialects that models write. */
const COMMANDS = words(`
  abort alter analyse analyze attach begin call checkpoint comment commit connect copy create deallocate declare delete
  deny detach discard disconnect do drop end exec execute explain export force grant import insert install kill load
  lock merge msck optimize pragma prepare refresh reindex release rename replace reset revoke rollback savepoint set
  show start system truncate unload update upsert use vacuum`);

const OBJECT = '(?:table|view|schema|database|catalog|function|macro|index|sequence|type|role|secret|materialized)';

/** Runs of words that are a command wherever they stand. `_` is any quoted name or value. */
const COMMAND_PHRASE = new RegExp(
  `^(?:(?:drop|alter|truncate) ${OBJECT}|create |delete from|(?:insert|merge) (?:or \\w+ )?into|` +
    'update (?:\\w+ \\. )*\\w+ set |(?:grant|revoke) (?:all|select|insert)|execute immediate|set session|attach _)',
);

const CLAUSES_AFTER_FROM = words(
  'select where by having window qualify limit offset fetch union intersect except values with',
);
const NOT_A_TABLE = words('select from with values where as not describe summarize pivot unpivot');
const FUNCTIONS_WITH_FROM = words('extract substring trim overlay');

/**
 * The kind of a statement that has no syntax tree, going by its words. `query` means that it is not plainly
 * anything else.
 */
export function skimStatement(tokens: readonly Token[]): StatementKind {
  const body = tokens.slice(
    tokens.findIndex((token) => syntaxOf(token) !== ';'),
    tokens.findLastIndex((token) => syntaxOf(token) !== ';') + 1,
  );
  const syntax = body.map((token) => syntaxOf(token) || '_');
  if (syntax.includes(';')) return 'multiple';
  const first = syntax.find((word) => word !== '(') ?? '';
  if (COMMANDS.has(first)) return { command: first.toUpperCase() };
  if (/^describe (?:input|output) \w/.test(syntax.slice(0, 3).join(' '))) return { command: 'DESCRIBE' };
  for (const [at, word] of syntax.entries()) {
    // After these a word is a column, as in `SELECT delete FROM t`.
    if (['select', ',', '.', 'as'].includes(syntax[at - 1] ?? '')) continue;
    if (COMMANDS.has(word) && COMMAND_PHRASE.test(syntax.slice(at, at + 8).join(' '))) {
      return { command: word.toUpperCase() };
    }
    if (word === 'into' && syntax[at + 1] !== 'name') return { command: 'SELECT INTO' };
    if (word === 'with' && /^(?:function \w+ \(|session \w+ [=.])/.test(syntax.slice(at + 1, at + 4).join(' '))) {
      return { command: `WITH ${syntax[at + 1]?.toUpperCase()}` };
    }
  }
  return 'query';
}

interface Bracket {
  inFrom: boolean;
  /** As in `extract(year FROM o.day)`. */
  fromIsArgument: boolean;
}

/** What text that does not parse plainly reaches for, so that it is refused rather than called a typo. */
export function skimReferences(tokens: readonly Token[]): Pick<SqlFacts, 'tables' | 'tableFunctions' | 'functions'> {
  const sources: string[][] = [];
  const tableFunctions = new Set<string>();
  const functions = new Set<string>();
  const aliases = new Set<string>();
  const outer: Bracket[] = [];
  let bracket: Bracket = { inFrom: false, fromIsArgument: false };
  let expectsTable = false;

  for (const [at, token] of tokens.entries()) {
    const word = syntaxOf(token);
    const previous = syntaxOf(tokens[at - 1]);
    const isCalled = syntaxOf(tokens[at + 1]) === '(';
    const atTable: boolean = expectsTable;
    expectsTable = false;
    if (word === '(' || word === '[' || word === '{') {
      outer.push(bracket);
      bracket = { inFrom: atTable, fromIsArgument: FUNCTIONS_WITH_FROM.has(previous) };
      expectsTable = atTable;
    } else if (word === ')' || word === ']' || word === '}') {
      bracket = outer.pop() ?? bracket;
    } else if (word === 'from') {
      const isComparison = previous === 'distinct' && ['is', 'not'].includes(syntaxOf(tokens[at - 2]));
      expectsTable = !isComparison && !bracket.fromIsArgument;
      bracket.inFrom ||= expectsTable;
    } else if (word === 'table' && isCalled) {
      tableFunctions.add(word);
    } else if (['join', 'table', 'lateral', 'only', 'describe', 'summarize'].includes(word)) {
      expectsTable = true;
    } else if (word === ',') {
      expectsTable = bracket.inFrom;
    } else if (CLAUSES_AFTER_FROM.has(word)) {
      bracket.inFrom = false;
    } else if (atTable && isNamePart(token) && !NOT_A_TABLE.has(word)) {
      const { parts, next } = readName(tokens, at);
      if (syntaxOf(tokens[next]) === '(') tableFunctions.add(parts.join('.').toLowerCase());
      else sources.push(parts);
      aliases.add(parts.at(-1) ?? '').add(tokens[syntaxOf(tokens[next]) === 'as' ? next + 1 : next]?.value ?? '');
    } else if (isCalled && isNamePart(token)) {
      functions.add(token.value.toLowerCase());
    }
  }

  // A plain name may be a CTE, and `o.total` after a mistyped keyword is a column.
  const foreign = sources.filter(([first = '', ...rest]) =>
    rest.length > 0 ? !aliases.has(first) : /[$/.]/.test(first),
  );
  return {
    tables: foreign.map((parts) => ({ parts, timeTravel: false })),
    tableFunctions: [...tableFunctions],
    functions: [...functions],
  };
}

function isNamePart(token: Token | undefined): token is Token {
  return token !== undefined && token.kind !== 'symbol' && token.kind !== 'number';
}

function readName(tokens: readonly Token[], start: number): { parts: string[]; next: number } {
  let next = start + 1;
  while (syntaxOf(tokens[next]) === '.' && isNamePart(tokens[next + 1])) next += 2;
  const parts = tokens.slice(start, next).filter(isNamePart);
  return { parts: parts.map((part) => part.value), next };
}
