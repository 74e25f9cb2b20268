import { TIER_MIGRATIONS } from '../../migrations/clickhouse/index.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import type { Driver } from './driver.ts';
import { literal } from './sql.ts';

/** Brings the tier tables to this release's schema. A newer one is refused. */
export async function migrateTiers(driver: Driver): Promise<void> {
  const run = (sql: string, format?: string): Promise<string> => driver.run({ id: newId(), sql, settings: {} }, format);
  await run('CREATE TABLE IF NOT EXISTS schema_versions (version UInt32) ENGINE = MergeTree ORDER BY version');
  const found = Number(await run('SELECT max(version) FROM schema_versions', 'TSV'));
  if (found > TIER_MIGRATIONS.length) {
    const message = `The tier tables have schema version ${found}, but this release reads only up to ${TIER_MIGRATIONS.length}.`;
    throw new CisternError('unavailable', message, 'Upgrade Cistern. Nothing was changed.');
  }
  for (const [index, statements] of [...TIER_MIGRATIONS.entries()].slice(found)) {
    for (const sql of statements) await run(sql);
    await run(`INSERT INTO schema_versions SELECT ${index + 1}`);
  }
}

/** Names the first install that used these tables, so that a restore or a migration keeps out of another's. */
export async function signTiers(driver: Driver, installId: string): Promise<void> {
  const run = (sql: string): Promise<string> => driver.run({ id: newId(), sql, settings: {} });
  await run('CREATE TABLE IF NOT EXISTS install (id String, since DateTime64(6)) ENGINE = MergeTree ORDER BY since');
  await run(`INSERT INTO install SELECT ${literal(installId)}, now64(6) WHERE (SELECT count() FROM install) = 0`);
}
