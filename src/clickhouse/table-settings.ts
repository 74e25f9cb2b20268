/** Settings that the tables get at each start. A migration would be tried on a full disk too, and on any server's version. */
import { newId } from '../common/ids.ts';
import { ask } from './condition.ts';
import type { Driver } from './driver.ts';

/** A merge or an erasure writes a part anew, and its sources go within seconds. Unsynced, a power cut would take all its rows. */
export const SYNCED_MERGES = 'min_rows_to_fsync_after_merge = 1';

interface Amendment {
  /** Which tables still lack it. */
  where: string;
  settings: string;
}

const lacks = (setting: string): string => `position(engine_full, '${setting}') = 0`;

const EVERYWHERE: Amendment[] = [
  { where: `position(engine_full, 'fsync_after_insert = 1') AND ${lacks(SYNCED_MERGES)}`, settings: SYNCED_MERGES },
];

const EMBEDDED: Amendment[] = [
  // Lets a start go back to the sources of a cut-off part, however large. Their lifetime is counted in whole seconds, so
  // only two keep them for at least one.
  {
    where: String.raw`match(engine_full, 'old_parts_lifetime = 1\\b')`,
    settings: `old_parts_lifetime = 2, max_suspicious_broken_parts_bytes = ${2 ** 50}`,
  },
  // Every chat turn makes a part of each, and syncs its files one by one. These settings spare three of them.
  {
    where: `name IN ('messages', 'records') AND ${lacks('auto_statistics_types')}`,
    settings: `auto_statistics_types = '', write_marks_for_substreams_in_compact_parts = 0,
      ratio_of_defaults_for_sparse_serialization = 1, serialization_info_version = 'basic',
      string_serialization_version = 'single_stream'`,
  },
];

export async function settleTables(driver: Driver, isEmbedded: boolean): Promise<void> {
  for (const { where, settings } of isEmbedded ? [...EVERYWHERE, ...EMBEDDED] : EVERYWHERE) {
    const tables = await ask(driver, `SELECT name FROM system.tables WHERE database = currentDatabase() AND ${where}`);
    for (const table of tables.split('\n').filter(Boolean)) {
      await driver.run({ id: newId(), sql: `ALTER TABLE ${table} MODIFY SETTING ${settings}`, settings: {} });
    }
  }
}
