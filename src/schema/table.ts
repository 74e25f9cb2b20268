import type { Field } from './fields.ts';
import type { Shape } from './shape.ts';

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

/** A table's rows as Parquet files on this machine, in order. They are read by field id. */
export interface LocalTable {
  columns: Field[];
  paths: string[];
  /** Another engine may have written the files. */
  foreign?: boolean;
  /** The files have no field ids, and just these columns. */
  byPosition?: boolean;
}

/** Rows that are ready to be published as a version, with all the columns of that version. */
export interface StagedTable extends Shape {
  files: StagedFile[];
  warnings: string[];
}

export interface Totals {
  rowCount: number;
  sizeBytes: number;
  fileCount: number;
}

export function totalsOf(files: readonly Pick<FileFacts, 'rowCount' | 'sizeBytes'>[]): Totals {
  return {
    rowCount: files.reduce((sum, file) => sum + file.rowCount, 0),
    sizeBytes: files.reduce((sum, file) => sum + file.sizeBytes, 0),
    fileCount: files.length,
  };
}
