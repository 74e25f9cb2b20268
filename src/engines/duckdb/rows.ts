import type { ReadHints, Source } from '../../ingest/source.ts';
import type { LocalTable } from '../../schema/table.ts';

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

export interface SourceRows {
  kind: 'source';
  source: Source;
  hints: ReadHints;
}

/** Rows that a worker can read, described in plain data so that they can be sent to it. */
export type Rows = QueryRows | TableRows | SourceRows;
