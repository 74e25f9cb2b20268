/**
 * A copy keeps its tenants' ids, and those are all that keeps rows apart in ClickHouse. So two installs of one origin
 * must never share a database: each would see the other's rows, and bring back what the other erased.
 */

import { existsSync } from 'node:fs';
import type { Driver } from '../../clickhouse/driver.ts';
import { EmbeddedDriver } from '../../clickhouse/embedded/driver.ts';
import { explain } from '../../clickhouse/errors.ts';
import { identifier, literal } from '../../clickhouse/sql.ts';
import { TIER_TABLES } from '../../clickhouse/tables.ts';
import { Closers } from '../../common/closers.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { folderLayout } from '../../folder/layout.ts';
import { readMeta } from '../../registry/meta.ts';
import type { Settings } from '../../settings/settings.ts';
import { peekRegistry } from '../doctor/registry.ts';

export interface TierUse {
  /** The install that first used the tables. Tier format 1 did not record it. */
  owner?: string;
  /** The keys of the tenants that have rows. */
  tenants: string[];
}

/**
 * Refuses, before anything is written, a target whose tier tables `isForeign` says are another install's. It is asked
 * only if there are tables, and the target has not yet stored rows of its own. The caller holds the data folder.
 */
export async function refuseForeignTiers(
  settings: Settings,
  signal: AbortSignal,
  isForeign: (use: TierUse, targetId: string | undefined) => boolean,
): Promise<void> {
  const closers = new Closers();
  try {
    const db = (await peekRegistry({ settings, closers, signal }))?.db;
    const targetId = db && (await readMeta(db, 'install_id'));
    const hasRows = await db?.selectFrom('tier_tables').select('name').limit(1).executeTakeFirst();
    const isResumed = db && (await readMeta(db, 'restoring'));
    const use = await readUse(settings, closers).catch((error: unknown) => Promise.reject(explain(error)));
    // An interrupted restore can be given another URL the second time.
    const isOwn = hasRows && (!isResumed || (use?.owner ?? targetId) === targetId);
    if (!use || isOwn || !isForeign(use, targetId)) return;
    throw settings.clickhouseUrl
      ? new CisternError(
          'conflict',
          'The ClickHouse database is in use by another install, so nothing was written.',
          'Name a new database in CISTERN_CLICKHOUSE_URL, or drop that one if its install is gone.',
        )
      : new CisternError(
          'conflict',
          'The data folder holds the tiers of another install, so nothing was written.',
          'Use a new data folder.',
        );
  } finally {
    await closers.close();
  }
}

/** Creates nothing. */
async function readUse(settings: Settings, closers: Closers): Promise<TierUse | undefined> {
  const driver = await connect(settings);
  if (!driver) return undefined;
  closers.add(() => driver.close());
  const ask = async (sql: string): Promise<string[]> =>
    (await driver.run({ id: newId(), sql, settings: {} }, 'TSV')).split('\n').filter(Boolean);
  const tables = await ask(`SELECT name FROM system.tables WHERE database = ${literal(driver.database)}`);
  if (!tables.includes('schema_versions')) return undefined;
  const database = identifier(driver.database);
  const [owner] = tables.includes('install') ? await ask(`SELECT id FROM ${database}.install ORDER BY since`) : [];
  const tenants = TIER_TABLES.filter((table) => tables.includes(table)).map((table) =>
    ask(`SELECT DISTINCT tenant FROM ${database}.${table}`),
  );
  return { owner, tenants: (await Promise.all(tenants)).flat() };
}

async function connect({ clickhouseUrl, queryTimeoutSeconds, dataDir }: Settings): Promise<Driver | undefined> {
  const folder = folderLayout(dataDir).tiers;
  if (!clickhouseUrl) return existsSync(folder) ? EmbeddedDriver.open(folder) : undefined;
  const { ServerDriver } = await import('../../clickhouse/server/driver.ts');
  return ServerDriver.outside(clickhouseUrl, queryTimeoutSeconds);
}
