import type { Column } from './types.ts';

/** What one file holds of one flat top-level column. Bounds are in Iceberg's single-value binary form, as base64. */
export interface ColumnStats {
  nulls: number;
  nans?: number;
  lower?: string;
  upper?: string;
}

export interface FileFacts {
  rowCount: number;
  sizeBytes: number;
  /** By field id. */
  stats: Record<number, ColumnStats>;
}

/** A Parquet file in the store. */
export interface DataFile extends FileFacts {
  key: string;
}

/** A Parquet file that a worker wrote, still in the tenant's staging folder. */
export interface StagedFile extends FileFacts {
  path: string;
}

/** A version's rows as Parquet files on this machine, in order. They are read by field id. */
export interface LocalTable {
  columns: Column[];
  paths: string[];
  /** Of the top-level columns, where another engine numbered them. */
  fieldIds?: number[];
  /** The files have no field ids, and just these columns. */
  byPosition?: boolean;
}

/** Rows that are ready to be published as a version. */
export interface StagedTable {
  /** All the columns of the version to come. */
  columns: Column[];
  files: StagedFile[];
  /** True when `files` add to those of the table appended to; false when they are the whole version. */
  extendsBase: boolean;
  warnings: string[];
}
