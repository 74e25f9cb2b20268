import { blankFacts, type SqlFacts } from '../facts.ts';
import { foldName } from '../names.ts';
import { type DuckdbNode, isNested, nodeOf, nodesOf, pathOf, textsOf } from './nodes.ts';
import { readNeeds } from './pushdown.ts';

/** The CTEs that a part of the query can see, innermost first. */
interface Scope {
  name: string;
  /** This is the CTE's own recursive branch, where `recurring.name` means it too. */
  recurring: boolean;
  outer: Scope | undefined;
}

type Visit = [value: unknown, scope: Scope | undefined];

const EXPRESSION_CLASSES = new Set([
  ...['BETWEEN', 'CASE', 'CAST', 'COLLATE', 'COLUMN_REF', 'COMPARISON', 'CONJUNCTION', 'CONSTANT', 'DEFAULT'],
  ...['FUNCTION', 'LAMBDA', 'OPERATOR', 'PARAMETER', 'POSITIONAL_REFERENCE', 'STAR', 'SUBQUERY', 'TYPE', 'WINDOW'],
]);

const NODE_TYPES = new Set([
  ...['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE'],
  ...['BASE_TABLE', 'EMPTY', 'EXPRESSION_LIST', 'JOIN', 'PIVOT', 'SHOW_REF', 'SUBQUERY', 'TABLE_FUNCTION'],
  ...['DISTINCT_MODIFIER', 'LIMIT_MODIFIER', 'ORDER_MODIFIER', 'ORDER_DEFAULT', 'ASCENDING', 'DESCENDING'],
]);

/** The parser calls these columns; the binder makes them function calls when no such column exists. */
const SESSION_KEYWORD = /^(?:current_(?:catalog|role|schema|user)|session_user)$/;
const CLOCK_KEYWORD = /^(?:current_(?:date|time|timestamp)|localtime|localtimestamp)$/;

const VOLATILE_FUNCTIONS = new Set([
  ...['now', 'today', 'ago', 'transaction_timestamp', 'get_current_time', 'get_current_timestamp'],
  ...['current_date', 'current_localtime', 'current_localtimestamp'],
  ...['random', 'uuid', 'uuidv4', 'uuidv7', 'gen_random_uuid', 'reservoir_quantile'],
]);

/** These call the function that their second argument names. */
const CALLS_BY_NAME = /^(?:aggregate|(?:list|array)_aggr(?:egate)?)$/;

/** Reads the facts of one parsed statement. Every field of every node is visited, so no clause can hide a table. */
export function readSyntaxTree(statement: unknown): SqlFacts {
  const reader = new TreeReader();
  // A stack of our own: a long chain of joins or sums is deeper than the call stack allows.
  const pending: Visit[] = [[statement, undefined]];
  for (let visit = pending.pop(); visit; visit = pending.pop()) {
    for (const child of reader.visit(...visit).reverse()) pending.push(child);
  }
  const modifiers = nodesOf(nodeOf(nodeOf(statement).node).modifiers);
  const facts = reader.finish();
  if (facts.tables.length > 0) facts.needs = readNeeds(statement);
  return { ...facts, ordered: modifiers.some(({ type }) => type === 'ORDER_MODIFIER') };
}

class TreeReader {
  readonly #facts = blankFacts('duckdb');
  #mentionsUser = false;
  #mayHaveColumns = false;

  /** Notes what one value says, and returns its parts. */
  visit(value: unknown, scope: Scope | undefined): Visit[] {
    if (Array.isArray(value)) return value.filter(isNested).map((item) => [item, scope]);
    const node = nodeOf(value);
    if (node.class !== undefined) this.#readExpression(node);
    else if (typeof node.type === 'string') this.#readClause(node, node.type, scope);
    if (node.sample !== undefined) this.#facts.volatile = true;
    return partsOf(node, scope);
  }

  finish(): SqlFacts {
    const facts = this.#facts;
    // `user` is a common column name, so it counts as the keyword only where no column can exist.
    if (this.#mentionsUser && !this.#mayHaveColumns) facts.specialColumns.push('user');
    return {
      ...facts,
      tables: [...new Map(facts.tables.map((table) => [JSON.stringify(table), table])).values()],
      functions: [...new Set(facts.functions)],
      tableFunctions: [...new Set(facts.tableFunctions)],
      specialColumns: [...new Set(facts.specialColumns)],
      unknownNodes: [...new Set(facts.unknownNodes)],
    };
  }

  #readClause(node: DuckdbNode, type: string, scope: Scope | undefined): void {
    const facts = this.#facts;
    const command = /^([A-Z]+)_QUERY_NODE$/.exec(type)?.[1];
    if (command) facts.statement = { command };
    else if (!NODE_TYPES.has(type)) facts.unknownNodes.push(type);

    if (node.from_table !== undefined && nodeOf(node.from_table).type !== 'EMPTY') this.#mayHaveColumns = true;
    if (type === 'BASE_TABLE') {
      const parts = pathOf(node);
      if (!isCte(parts, scope)) facts.tables.push({ parts, timeTravel: node.at_clause !== undefined });
    } else if (type === 'TABLE_FUNCTION') {
      facts.tableFunctions.push(foldName(pathOf(nodeOf(node.function)).join('.')));
    } else if (type === 'SHOW_REF') {
      // Without a query it lists the catalog or shows a setting, even when it is spelled DESCRIBE.
      const describes = node.show_type === 'DESCRIBE' || node.show_type === 'SUMMARY';
      if (!describes || node.query === undefined) facts.statement = { command: 'SHOW' };
    }
  }

  #readExpression(node: DuckdbNode): void {
    if (!EXPRESSION_CLASSES.has(String(node.class))) this.#facts.unknownNodes.push(String(node.class));
    if (node.class === 'FUNCTION' || node.class === 'WINDOW') this.#readCall(node);
    if (node.class === 'COLUMN_REF') this.#readColumn(textsOf(node.column_names));
    if (node.class === 'PARAMETER') this.#facts.hasParameters = true;
    if (node.class === 'LAMBDA') this.#mayHaveColumns = true;
  }

  #readCall(node: DuckdbNode): void {
    const facts = this.#facts;
    const name = foldName(String(node.function_name));
    const values = nodesOf(node.arguments).map(({ expression }) => nodeOf(expression));
    // In `x.f(y)`, only the binder knows whether `x` is a schema or the first argument.
    const receiver = pathOf(node).slice(0, -1);
    if (receiver.length > 0) this.#readColumn(receiver);
    facts.functions.push(name);
    // With one argument, age() counts from today.
    if (VOLATILE_FUNCTIONS.has(name) || (name === 'age' && values.length < 2)) facts.volatile = true;
    if (CALLS_BY_NAME.test(name)) {
      const called = (receiver.length > 0 ? stringOf(values[0]) : undefined) ?? stringOf(values[1]);
      if (called === undefined) facts.unknownNodes.push(`${name} without a plain string for the function's name`);
      else facts.functions.push(foldName(called));
      facts.volatile ||= VOLATILE_FUNCTIONS.has(foldName(called ?? ''));
    }
  }

  #readColumn(names: string[]): void {
    const name = foldName(names.at(-1) ?? '');
    if (CLOCK_KEYWORD.test(name)) this.#facts.volatile = true;
    // The binder drops the qualifier `alias`, and goes on as if the name were bare.
    if (names.slice(0, -1).some((qualifier) => foldName(qualifier) !== 'alias')) return;
    if (SESSION_KEYWORD.test(name)) this.#facts.specialColumns.push(name);
    if (name === 'user') this.#mentionsUser = true;
  }
}

/**
 * A node's parts, each with the CTEs that it sees. As in DuckDB's binder, a CTE sees only those before it, even under
 * WITH RECURSIVE, and sees itself only in the branch after the last UNION.
 */
function partsOf(node: DuckdbNode, outer: Scope | undefined): Visit[] {
  const parts: Visit[] = [];
  let scope = outer;
  for (const { key, value } of nodesOf(nodeOf(node.cte_map).map)) {
    parts.push([value, scope]);
    scope = { name: foldName(String(key ?? '')), recurring: false, outer: scope };
  }
  for (const [field, value] of Object.entries(node)) {
    if (field === 'cte_map' || !isNested(value)) continue;
    const recurs = node.type === 'RECURSIVE_CTE_NODE' && field === 'right';
    parts.push([
      value,
      recurs ? { name: foldName(String(node.cte_name ?? '')), recurring: true, outer: scope } : scope,
    ]);
  }
  return parts;
}

function isCte(parts: string[], innermost: Scope | undefined): boolean {
  const folded = parts.map(foldName);
  const name = folded.pop();
  let scope = innermost;
  while (scope && scope.name !== name) scope = scope.outer;
  if (!scope) return false;
  return folded.length === 0 || (scope.recurring && folded.length === 1 && folded[0] === 'recurring');
}

function stringOf(expression: DuckdbNode | undefined): string | undefined {
  const literal = nodeOf(expression?.literal);
  return literal.kind === 'STRING' ? String(literal.text ?? '') : undefined;
}
