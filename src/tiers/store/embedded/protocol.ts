import type { QuerySettings } from '../clickhouse.ts';

export const DATABASE = 'cistern';

/** In the engine's folder, once COLD has been set. */
export const CONFIG_FILE = 'cold.xml';

export interface Request {
  id: number;
  sql: string;
  settings: QuerySettings;
  format?: string;
  /** Rows for the table that `sql` names. */
  lines?: string;
}

/** The answer with id 0 says whether the engine opened. */
export interface Answer {
  id: number;
  text?: string;
  error?: string;
}
