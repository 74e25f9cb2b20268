import type { Encoded, ReadHints } from '../formats/read.ts';
import type { LocalTable } from '../schema/table.ts';
import type { Column } from '../schema/types.ts';

/** A name that a caller's query may use, and the files behind it. */
export interface View {
  schema?: string;
  name: string;
  table: LocalTable;
}

export interface QueryRows {
  kind: 'query';
  sql: string;
  views: View[];
}

export interface TableRows {
  kind: 'table';
  table: LocalTable;
}

/** Another engine's result under made-up names. A column more than `columns` gives the order of the rows. */
export interface ResultRows {
  kind: 'result';
  table: LocalTable;
  columns: Column[];
  warnings: string[];
}

export interface SourceRows {
  kind: 'source';
  source: Encoded;
  hints: ReadHints;
}

/** Rows that a worker can read, described in plain data so that they can be sent to it. */
export type RowSource = QueryRows | TableRows | ResultRows | SourceRows;
