import type { Call } from '../common/call.ts';
import type { Dialect } from '../common/dialect.ts';
import type { FirstPage, Page, Spooling, Window } from '../formats/preview/page.ts';
import type { SqlFacts } from '../guard/facts.ts';
import type { TableRequest } from '../guard/policy.ts';
import type { Field, Schema } from '../schema/fields.ts';
import type { DataFile } from '../schema/table.ts';
import type { Column } from '../schema/types.ts';
import type { RowSource } from '../workers/rows.ts';

/** One immutable state of an Iceberg table, as an engine needs it. */
export interface StoredTable {
  kind: 'stored';
  columns: Field[];
  files: Pick<DataFile, 'key' | 'rowCount'>[];
  /** It is a reference table, which another engine may have written. */
  foreign?: boolean;
  metadataUri: string;
}

export interface LiveColumn extends Column {
  /** How ClickHouse holds it: as this type, as a count of microseconds, as a time, or as something to read as text. */
  stored: 'plain' | 'micros' | 'time' | 'other';
}

/** A table in ClickHouse, which is read as it is at that moment. */
export interface LiveTable {
  kind: 'live';
  /** As SQL names it. */
  name: string;
  database: string;
  table: string;
  columns: LiveColumn[];
  /** Set when only one tenant's rows may be read. */
  tenantKey?: string;
}

/** A caller's SQL that has passed the guard, with each name resolved once. */
export interface BoundQuery {
  sql: string;
  facts: SqlFacts;
  tables: { request: TableRequest; table: StoredTable | LiveTable }[];
}

/** A table as the caller's SQL names it. */
export function writtenName({ schema, name, version }: TableRequest): string {
  return `${schema === undefined ? '' : `${schema}.`}${name}${version === undefined ? '' : `@${version}`}`;
}

/** A query's result that an engine wrote to the store itself. It is removed when the call ends, unless it is kept. */
export interface StoredResult extends Schema {
  kind: 'stored';
  warnings: string[];
  /** Set when they can be the files of a dataset as they are. */
  files?: DataFile[];
  keep(): void;
  fetch(): Promise<RowSource>;
}

export interface ResultDestination {
  /** The store prefix to write below. */
  folder: string;
  /** The schema that the result's own follows from. */
  previous: Schema;
}

/** Runs callers' SQL. Each implementation also confines a query to its bound tables, should the guard ever fail. */
export interface Engine {
  readonly dialect: Dialect;
  /** The guard's front end: what the statement is, by the engine's own grammar. */
  readFacts(sql: string, call: Call): Promise<SqlFacts>;
  firstPage(query: BoundQuery, limit: number, spooling: Spooling | undefined, call: Call): Promise<FirstPage>;
  /** Any page, if every run of this query gives its rows in one order. */
  pageInFixedOrder?(query: BoundQuery, window: Window, call: Call): Promise<Page | undefined>;
  /** The plan, as lines. The query is not run. */
  explain(query: BoundQuery, call: Call): Promise<string[]>;
  /** The columns that its result would be stored with, if each table had its `otherColumns`. The query is not run. */
  columnsOf(query: BoundQuery, otherColumns: (Column[] | undefined)[], call: Call): Promise<Column[]>;
  /** The whole result in order, in a form that a worker can write as a table or a file, until the call ends. */
  rows(query: BoundQuery, call: Call): Promise<RowSource>;
  /** Writes the whole result to the store, so that it need not pass through this machine. */
  store?(query: BoundQuery, destination: ResultDestination, call: Call): Promise<StoredResult>;
  /** Lets queries read files of the store that no version names, until the call ends. */
  openFiles(schema: Schema, files: DataFile[], call: Call): Promise<StoredTable>;
  describe(): Promise<{ version: string; nodes?: number }>;
  /** Rejects when the engine cannot be used. */
  check(): Promise<void>;
  close(): Promise<void>;
}
