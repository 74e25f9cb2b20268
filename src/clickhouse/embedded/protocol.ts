import type { QuerySettings } from '../driver.ts';

export const DATABASE = 'cistern';

/** In the engine's folder, once COLD has been set. */
export const CONFIG_FILE = 'cold.xml';

/** In the engine's folder, from a write that failed until its remains are removed. */
export const FAILED_WRITE_MARK = 'write-failed';

/** The id of the answer with which the engine ends after such a write. */
export const FAILED_WRITE = -1;

export interface EngineRequest {
  id: number;
  sql: string;
  settings: QuerySettings;
  format?: string;
  /** Rows for the table that `sql` names. */
  lines?: string;
}

/** The answer with id 0 says whether the engine opened. */
export interface EngineAnswer {
  id: number;
  text?: string;
  error?: string;
}
