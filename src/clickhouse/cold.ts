import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import type { Driver } from './driver.ts';
import { literal } from './sql.ts';

/** A storage policy whose volumes are `default` and `cold`. */
export const COLD_POLICY = 'cistern_cold';

/** A disk in COLD's place that gives up at once. COLD's own would hide a fault behind hundreds of retries. */
export const COLD_PROBE_DISK = 'cistern_cold_probe';

const DAY_SECONDS = 86_400;

/** Makes the TTL of `records` match the setting. Without one, rows that have moved stay where they are. */
export async function settleCold(driver: Driver, days: number | undefined): Promise<void> {
  const run = (sql: string, format?: string): Promise<string> => driver.run({ id: newId(), sql, settings: {} }, format);
  const alter = (change: string): Promise<string> => run(`ALTER TABLE records ${change}`);
  const table = "FROM system.tables WHERE database = currentDatabase() AND name = 'records'";
  const seconds = days && Math.ceil(days * DAY_SECONDS);
  // Setting a TTL reads every part, so the table's comment says which one it has.
  const comment = seconds ? `cold after ${seconds} s` : '';
  if ((await run(`SELECT comment ${table}`, 'TSV')).trim() === comment) return;

  if (seconds) {
    if (!(await run(`SELECT 1 FROM system.storage_policies WHERE policy_name = '${COLD_POLICY}'`, 'TSV'))) {
      const message = `CISTERN_COLD_AFTER_DAYS is set, but ClickHouse has no storage policy "${COLD_POLICY}".`;
      throw new CisternError('unavailable', message, 'The operator can give it deploy/clickhouse/cold.xml.');
    }
    await alter(`MODIFY SETTING storage_policy = '${COLD_POLICY}'`);
    await alter(`MODIFY COLUMN period MATERIALIZED ${periodSql(seconds)}`);
    await alter(`MODIFY TTL ${expirySql(seconds)} TO VOLUME 'cold'`);
  } else {
    await alter('MODIFY COLUMN period MATERIALIZED 0');
    if (await run(`SELECT 1 ${table} AND engine_full LIKE '% TTL %'`, 'TSV')) await alter('REMOVE TTL');
  }
  await alter(`MODIFY COMMENT ${literal(comment)}`);
}

/** A TTL is a 32-bit time, in which a `ts` before 1970 or after 2106 would wrap, and 0 means none. */
function expirySql(seconds: number): string {
  return `toDateTime(least(greatest(toInt64(ts) + ${seconds}, 1), 4294967295), 'UTC')`;
}

/**
 * A part moves only once all its rows are old, so rows of like age share a partition. Those that arrive old, or
 * from the future, have one each, which keeps an insert to a few parts.
 */
function periodSql(seconds: number): string {
  const span = Math.max(7 * DAY_SECONDS, Math.ceil(seconds / 4));
  const age = 'toInt64(now()) - toInt64(ts)';
  return `toUInt32(multiIf(${age} >= ${seconds}, 1, ${age} < -${span}, 2, 3 + intDiv(toInt64(ts), ${span})))`;
}
