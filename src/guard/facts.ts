import type { Dialect } from '../common/dialect.ts';

/** `open_pivot` is a PIVOT that lists no values, which an engine runs as several statements. */
export type StatementKind = 'query' | 'empty' | 'multiple' | 'open_pivot' | { command: string };

export interface TableReference {
  /** The name as written, qualifiers first. */
  parts: string[];
  /** It carries the engine's own clause for reading an older state. */
  timeTravel: boolean;
}

/** A part of a text, in UTF-16 units. */
export interface Span {
  start: number;
  end: number;
}

/** One place where the text names a table. */
export interface TableSite extends Span {
  /** In lower case, qualifiers first. */
  parts: string[];
  /** Once renamed, it must answer to its old name. */
  needsAlias: boolean;
  /** The qualifiers of columns that must change with it. */
  qualifiers: Span[];
  /** The word TABLE, where the query is `TABLE name`. */
  keyword?: Span;
}

/** Where things are in a query, for an engine that binds tables by rewriting their names. */
export interface SqlLayout {
  tables: TableSite[];
  /** The quoted names other than those of stored tables and functions, in lower case. */
  names: (Span & { name: string })[];
  /** Pairs of brackets that enclose the whole query. */
  brackets: Span[];
  /** Where the last token ends, before any semicolon or comment. */
  end: number;
}

/** A column compared with a constant. With several, it equals one of them. */
export interface Condition {
  column: string;
  operator: '=' | '<' | '<=' | '>' | '>=';
  values: { kind: 'text' | 'integer' | 'number' | 'time'; text: string }[];
}

/** What a query needs of its tables, so that less of them is read. All names are in lower case. */
export interface Needs {
  /** Every name that could be a column. Absent when it reads columns without naming them. */
  names?: string[];
  /** By each table's canonical name: what every row that matters satisfies. */
  conditions: [table: string, Condition[]][];
}

export function conditionsOn(needs: Needs | undefined, table: string): Condition[] {
  return needs?.conditions.find(([name]) => name === table)?.[1] ?? [];
}

/** What a front end saw in one SQL text. It is plain data and depends on the text alone, so it can be sent and cached. */
export interface SqlFacts {
  dialect: Dialect;
  statement: StatementKind;
  /** Every table that is not a CTE in scope. */
  tables: TableReference[];
  /** In lower case and without qualifiers, however they were called. */
  functions: string[];
  /** In lower case, with any qualifiers. */
  tableFunctions: string[];
  /** Names that look like columns but that the engine answers itself, such as `current_user`. */
  specialColumns: string[];
  /** Whatever the front end cannot vouch for. */
  unknownNodes: string[];
  hasParameters: boolean;
  hasNestedComment: boolean;
  /** The outermost query has ORDER BY. */
  ordered: boolean;
  /** The same text over the same data may give another answer. */
  volatile: boolean;
  layout?: SqlLayout;
  needs?: Needs;
  /** Set when the text does not parse, or calls an unknown function. The other facts then only choose the error. */
  syntaxError?: { message: string; hint: string };
}

/** The facts of a query that reads and calls nothing, for a front end to add to. */
export function blankFacts(dialect: Dialect): SqlFacts {
  return {
    dialect,
    statement: 'query',
    tables: [],
    functions: [],
    tableFunctions: [],
    specialColumns: [],
    unknownNodes: [],
    hasParameters: false,
    hasNestedComment: false,
    ordered: false,
    volatile: false,
  };
}
