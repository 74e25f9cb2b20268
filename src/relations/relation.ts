import type { Conventions } from '../schema/imports.ts';
import type { Column } from '../schema/types.ts';
import type { Session } from './session.ts';

/** Where a worker does one job. */
export interface Workspace {
  session: Session;
  /** An empty folder that the session may use. It is removed when the call ends. */
  directory: string;
}

export interface RelationColumn extends Column {
  /** A DuckDB expression over the relation's `from` that has exactly the column's type. */
  sql: string;
}

/** Rows that were read from a file. */
export interface ReadRelation extends Relation {
  /** What the next file of its kind may need to be read the same way. */
  conventions?: Conventions;
  /** Which of the file's tables this is, where it could hold several. */
  part?: string;
}

/** Typed rows that DuckDB can select, in order. Every reader ends in one, and every writer starts from one. */
export interface Relation {
  /** What follows FROM, with any WHERE clause. */
  from: string;
  /** Names are not empty, and differ in more than letter case. */
  columns: RelationColumn[];
  /** What was converted, renamed or skipped. */
  warnings: string[];
  /** The dataset that an export holds, for a format that names its tables. */
  name?: string;
  /** Set when the rows are known to be no more than this. */
  mostRows?: number;
  /** The rows come from small files, and are known to fit one. */
  isMerge?: boolean;
  /**
   * Set for records, which may leave keys out. An expression over `from`, which can then be read again: the indexes
   * of the columns that a row itself sets to null.
   */
  statedNulls?: string;
}
