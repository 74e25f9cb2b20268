import type { QuerySettings } from '../driver.ts';

export const DATABASE = 'cistern';

/** In the engine's folder, once COLD has been set. */
export const CONFIG_FILE = 'cold.xml';

/** In the engine's folder, from a write that failed until its remains are removed. */
export const FAILED_WRITE_MARK = 'write-failed';

export interface EngineRequest {
  sql: string;
  settings: QuerySettings;
  format?: string;
  /** Rows for the table that `sql` names. */
  lines?: string;
}

export type EngineReply = { text: string } | { error: string };
