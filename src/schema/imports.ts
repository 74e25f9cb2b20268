/** How a file was written. Most are named as the import options that say so. */
export interface Conventions {
  sheet?: string;
  /** Set where the sheet was taken for its place, so that next month's may have another name. */
  sheetNumber?: number;
  path?: string;
  encoding?: string;
  delimiter?: string;
  quote?: string;
  escape?: string;
  skip_lines?: number;
  header?: boolean;
  header_rows?: number;
  totals?: 'skip' | 'keep';
  date_order?: 'dmy' | 'mdy' | 'ymd';
  first_year?: number;
  decimal_separator?: '.' | ',';
  null_values?: string[];
  rename?: Record<string, string>;
  /** Each header's currency or percent sign. */
  units?: [header: string, unit: string][];
  /** The labels of the rows that `skip_footer` dropped. */
  footer?: string[];
}

/** What a table remembers of the files that its rows came from. */
export interface Imports {
  conventions: Conventions;
  /** A digest of each, the newest last. */
  files: string[];
}
