import type { ConditionSpelling } from '../../guard/filter/condition.ts';
import type { SpoolColumn } from '../../schema/spool.ts';

export interface SourceTable {
  schema: string;
  name: string;
}

export interface SourceColumn {
  name: string;
  /** As the database spells it. */
  sourceType: string;
  inPrimaryKey: boolean;
  isNullable: boolean;
  /** The database may take two of its texts for one value, as when it ignores case, accents or trailing spaces. */
  comparesLoosely: boolean;
  /** Absent where its type is not supported. */
  reading?: Omit<SpoolColumn, 'name'> & {
    /** SQL that gives its text. */
    selected: string;
    /** SQL that a condition compares. */
    compared: string;
  };
}

/** One session with a database, which is only ever read. Every name in its SQL comes from its own catalog. */
export interface SourceDatabase {
  spelling: ConditionSpelling;
  /** Where a name without a schema is looked for first. */
  defaultSchema: string;
  /** Whether the operator's `*` covers other schemas too. */
  spansSchemas: boolean;
  /** The tables and views that the login may read, without the system's own. */
  listTables(): Promise<SourceTable[]>;
  columnsOf(tables: SourceTable[]): Promise<SourceColumn[][]>;
  /** Begins a read-only snapshot, during which the table keeps its columns. */
  hold(table: SourceTable, seconds: number): Promise<void>;
  /** The rows, as the lines of a spool. */
  read(table: SourceTable, columns: SourceColumn[], where: string): AsyncIterable<Buffer>;
  count(table: SourceTable, where: string): Promise<number>;
  /** Whether the database refused a statement, as opposed to going away. */
  isRefusal(error: unknown): boolean;
  /** With `now`, it first ends the statement that is running there. */
  close(now: boolean): Promise<void>;
}

export const CONNECT_MS = 10_000;
