import { blankFacts, type Span, type SqlFacts, type SqlLayout, type TableSite } from '../facts.ts';
import { isHiddenName } from './hidden.ts';
import { KNOWN_FUNCTIONS } from './known-functions.ts';
import { KNOWN_NODES } from './known-nodes.ts';
import type { Lexeme, TrinoNode } from './parse.ts';
import { type Frame, newFrame, Relations } from './relations.ts';
import { explainUnknownFunction } from './syntax-error.ts';

/** The CTEs that a part of the query can see, innermost first. */
interface Ctes {
  name: string;
  outer: Ctes | undefined;
}

interface Scope {
  ctes: Ctes | undefined;
  frame: Frame;
}

type Visit = [node: TrinoNode, scope: Scope];

const SESSION_NODE = /^Current(?:User|Catalog|Schema|Path)$/;
const VOLATILE_NODE = /^(?:Current(?:Date|Time|Timestamp)|LocalTime|LocalTimestamp|SampleType)$/;
const VOLATILE_FUNCTION =
  /^(?:now|current_(?:date|time|timestamp)|localtime|localtimestamp|(?:secure_)?rand(?:om)?|uuid|shuffle)$/;

/** Reads the facts of one parsed query. Every node is visited, so no clause can hide a table. */
export function readSyntaxTree(sql: string, statement: TrinoNode, lexemes: readonly Lexeme[]): SqlFacts {
  const reader = new TreeReader(sql, lexemes);
  // A stack of our own: a long chain of joins or sums is deeper than the call stack allows.
  const pending: Visit[] = [[statement, { ctes: undefined, frame: newFrame(undefined) }]];
  for (let visit = pending.pop(); visit; visit = pending.pop()) {
    for (const child of reader.visit(...visit).reverse()) pending.push(child);
  }
  return reader.finish(statement);
}

class TreeReader {
  readonly #facts = blankFacts('trino');
  readonly #sites: TableSite[] = [];
  readonly #names: SqlLayout['names'] = [];
  readonly #relations = new Relations();
  readonly #lexemes: readonly Lexeme[];
  readonly #sql: string;

  constructor(sql: string, lexemes: readonly Lexeme[]) {
    this.#sql = sql;
    this.#lexemes = lexemes;
  }

  /** Notes what one node says, and returns its parts, each with the names that it sees. */
  visit(node: TrinoNode, scope: Scope): Visit[] {
    const facts = this.#facts;
    const { kind, children } = node;
    const within = (frame: Frame): Visit[] => children.map((child) => [child, { ...scope, frame }]);
    switch (kind) {
      case 'WithFunction':
        facts.statement = { command: 'WITH FUNCTION' };
        return [];
      case 'TableFunctionInvocation':
        facts.tableFunctions.push(this.#partsOf(descend(node, 'TableFunctionCall', 'FunctionName')).join('.'));
        return [];
      case 'QueryStatement':
        return this.#readWith(node, scope);
      case 'QueryNoWith':
        return within(newFrame(scope.frame));
      case 'SetOperation':
        return children.map((child) => [child, { ...scope, frame: newFrame(scope.frame) }]);
      // Unlike LATERAL and UNNEST, it cannot see the relations beside it.
      case 'SubqueryRelation':
        return within(newFrame(scope.frame.outer));
      case 'Lambda': {
        const frame = newFrame(scope.frame);
        for (const parameter of children.filter(isIdentifier)) this.#declare(frame, parameter);
        return within(frame);
      }
      case 'PatternRecognition':
        if (children.length === 1) break;
        this.#declare(scope.frame, children.find(isIdentifier));
        return within(newFrame(scope.frame.outer));
      case 'AliasedRelation':
        return this.#readRelation(node, scope);
      case 'Table':
        this.#readTable(node, scope, false);
        return [];
      case 'FunctionName':
        this.#readCall(node);
        return [];
      case 'QuotedIdentifier':
      case 'UnquotedIdentifier':
        this.#readName(node.first, scope);
        return [];
      case 'Parameter':
      case 'RowCount':
        facts.hasParameters ||= this.#textAt(node.first) === '?';
        break;
    }
    if (!KNOWN_NODES.has(kind)) facts.unknownNodes.push(kind);
    if (SESSION_NODE.test(kind)) facts.specialColumns.push(this.#nameAt(node.first));
    if (VOLATILE_NODE.test(kind)) facts.volatile = true;
    return children.map((child) => [child, scope]);
  }

  finish(statement: TrinoNode): SqlFacts {
    const facts = this.#facts;
    this.#relations.resolve();
    const layout: SqlLayout = {
      end: this.#spanOf(statement).end,
      brackets: [],
      tables: this.#sites,
      names: this.#names,
    };
    let body = descend(statement, 'RootQuery', 'QueryStatement', 'QueryNoWith');
    while (body?.children.length === 1) {
      const bracketed = descend(body, 'QueryTermDefault', 'Subquery');
      if (!bracketed) break;
      layout.brackets.push(this.#spanOf(bracketed));
      body = descend(bracketed, 'QueryNoWith');
    }
    return {
      ...facts,
      tables: [...new Map(facts.tables.map((table) => [JSON.stringify(table), table])).values()],
      functions: [...new Set(facts.functions)],
      tableFunctions: [...new Set(facts.tableFunctions)],
      specialColumns: [...new Set(facts.specialColumns)],
      unknownNodes: [...new Set(facts.unknownNodes)],
      ordered: descend(body, 'SortItem') !== undefined,
      layout,
    };
  }

  /**
   * A CTE sees those before it. Under WITH RECURSIVE its own name never means a table: Trino takes it for the CTE or
   * rejects the query.
   */
  #readWith(query: TrinoNode, scope: Scope): Visit[] {
    const clause = descend(query, 'With');
    const parts: Visit[] = [];
    let { ctes } = scope;
    for (const cte of clause?.children ?? []) {
      // RECURSIVE is a reserved word, so it is never a CTE's bare name.
      const isRecursive = this.#textAt((clause?.first ?? 0) + 1).toLowerCase() === 'recursive';
      const withThis = { name: this.#nameAt(cte.first), outer: ctes };
      parts.push([cte, { ...scope, ctes: isRecursive ? withThis : ctes }]);
      ctes = withThis;
    }
    for (const child of query.children) if (child !== clause) parts.push([child, { ...scope, ctes }]);
    return parts;
  }

  #readRelation({ children }: TrinoNode, scope: Scope): Visit[] {
    const alias = children.find(isIdentifier);
    this.#declare(scope.frame, alias);
    return children.flatMap((child): Visit[] => {
      if (child.kind === 'TableName') {
        this.#readTable(child, scope, alias !== undefined);
        return child.children.slice(1).map((period) => [period, scope]);
      }
      // An alias hides the names of the relations inside its brackets.
      const hides = alias !== undefined && child.kind === 'ParenthesizedRelation';
      return [[child, hides ? { ...scope, frame: newFrame(scope.frame) } : scope]];
    });
  }

  #readTable(node: TrinoNode, { ctes, frame }: Scope, hasAlias: boolean): void {
    const [reference = node, period] = node.children;
    const parts = this.#partsOf(reference);
    const name = parts.at(-1) ?? '';
    let cte = parts.length === 1 ? ctes : undefined;
    while (cte && cte.name !== name) cte = cte.outer;
    if (cte && !period) {
      this.#placeName(reference.first);
      if (!hasAlias) this.#relations.declare(frame, name);
      return;
    }
    // The policy gets the name as written, since folding would hide a Kelvin sign from it.
    this.#facts.tables.push({ parts: this.#partsOf(reference, unquote), timeTravel: period !== undefined });
    const site: TableSite = { ...this.#spanOf(reference), parts, needsAlias: !hasAlias, qualifiers: [] };
    if (node.kind === 'Table') site.keyword = this.#spanOf({ first: node.first, last: node.first });
    this.#sites.push(site);
    if (!hasAlias) this.#relations.declare(frame, name, site);
  }

  #readCall(node: TrinoNode): void {
    const facts = this.#facts;
    const parts = this.#partsOf(node);
    const name = parts.at(-1) ?? '';
    facts.functions.push(name);
    if (parts.length > 1) facts.unknownNodes.push(`a function with a schema or catalog (${parts.join('.')})`);
    // Most such names are slips, so they get the engine's kind of error, but the engine never sees them.
    if (!KNOWN_FUNCTIONS.has(name)) {
      facts.syntaxError ??= explainUnknownFunction(this.#sql, name, this.#spanOf(node).start);
    }
    if (VOLATILE_FUNCTION.test(name)) facts.volatile = true;
  }

  #readName(at: number, { frame }: Scope): void {
    this.#placeName(at);
    if (isHiddenName(this.#nameAt(at))) this.#facts.specialColumns.push(this.#nameAt(at));
    if (this.#textAt(at - 1) === '.' || this.#textAt(at + 1) !== '.') return;
    const places = this.#textAt(at + 3) === '.' ? [at, at + 2, at + 4] : [at, at + 2];
    this.#relations.mention(
      frame,
      places.map((place) => ({ ...this.#spanOf({ first: place, last: place }), name: this.#nameAt(place) })),
    );
  }

  #placeName(at: number): void {
    if (!this.#textAt(at).startsWith('"')) return;
    this.#names.push({ ...this.#spanOf({ first: at, last: at }), name: this.#nameAt(at) });
  }

  #declare(frame: Frame, identifier: TrinoNode | undefined): void {
    if (identifier) this.#relations.declare(frame, this.#nameAt(identifier.first));
  }

  #partsOf(dotted: TrinoNode | undefined, read = fold): string[] {
    const lexemes = dotted ? this.#lexemes.slice(dotted.first, dotted.last + 1) : [];
    return lexemes.filter(({ text }) => text !== '.').map(({ text }) => read(text));
  }

  #nameAt(at: number): string {
    return fold(this.#textAt(at));
  }

  #textAt(at: number): string {
    return this.#lexemes[at]?.text ?? '';
  }

  #spanOf({ first, last }: Pick<TrinoNode, 'first' | 'last'>): Span {
    return { start: this.#lexemes[first]?.start ?? 0, end: this.#lexemes[last]?.end ?? 0 };
  }
}

function descend(from: TrinoNode | undefined, ...kinds: string[]): TrinoNode | undefined {
  return kinds.reduce((node, kind) => node?.children.find((child) => child.kind === kind), from);
}

function isIdentifier({ kind }: TrinoNode): boolean {
  return kind.endsWith('Identifier');
}

function unquote(identifier: string): string {
  return identifier.startsWith('"') ? identifier.slice(1, -1).replaceAll('""', '"') : identifier;
}

/** Trino folds quoted names too, and by Unicode's rules. */
function fold(identifier: string): string {
  return unquote(identifier).toLowerCase();
}
