import type { Json } from '../../common/json.ts';

export interface Window {
  limit: number;
  offset: number;
}

export type Preview = {
  columns: string[];
  column_types: string[];
  rows: Json[][];
  row_count: number;
  truncated: boolean;
  warnings: string[];
  /** Set while rows follow. */
  next_offset?: number;
  /** Names the result that this is a page of. */
  result_id?: string;
};

export interface Page {
  preview: Preview;
  /** Rows follow those of the preview. */
  more: boolean;
}

/** How much of a result to write to `path`, should it not fit one page. */
export interface Spooling {
  path: string;
  /** No fewer rows than this, whatever their size, unless the file would pass `mostBytes`. */
  leastRows: number;
  /** Past `leastRows`, it stops at the first of these two. */
  enoughRows: number;
  enoughBytes: number;
  mostBytes: number;
}

/** A file with one line of JSON for the columns, and then one for each of a result's first rows. */
export interface Spool {
  path: string;
  rows: number;
  longestLine: number;
  /** The result has no other rows. */
  whole: boolean;
}

/** It has no spool where it holds every row, where none was asked for, or where the disk is full. */
export type FirstPage = Page & { spool?: Spool };
