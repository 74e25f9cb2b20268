import { newId } from '../common/ids.ts';
import type { Driver } from './driver.ts';
import { identifier, literal } from './sql.ts';

/** What ClickHouse asks for before it writes any part. */
const LEAST_FREE_BYTES = 2 ** 20;
const FREE_BYTES = "(SELECT min(free_space) FROM system.disks WHERE name = 'default')";

export async function ask(driver: Driver, sql: string): Promise<string> {
  return (await driver.run({ id: newId(), sql, settings: {} }, 'TSV')).trim();
}

/** ClickHouse starts without its tables, and says that one is damaged only when it is read. */
export async function loadTables(driver: Driver): Promise<void> {
  const { database } = driver;
  const sql = `SELECT name FROM system.tables WHERE database = ${literal(database)} AND engine LIKE '%MergeTree'`;
  const reads = (await ask(driver, sql))
    .split('\n')
    .filter((table) => /^\w+$/.test(table))
    .map((table) => `SELECT count() FROM ${identifier(database)}.${identifier(table)}`);
  if (reads.length > 0) await ask(driver, reads.join(' UNION ALL '));
}

export async function hasRoom(driver: Driver): Promise<boolean> {
  return (await ask(driver, `SELECT ${FREE_BYTES} >= ${LEAST_FREE_BYTES}`)) === '1';
}

/**
 * A deletion writes each part anew. Without room for the largest, ClickHouse does not fail: it waits for ever. Room
 * that a running merge has taken comes back.
 */
export async function canRewrite(driver: Driver, table: string): Promise<boolean> {
  const own = `database = currentDatabase() AND table = ${literal(table)}`;
  const largest = `(SELECT max(bytes_on_disk) FROM system.parts WHERE ${own} AND active AND disk_name = 'default')`;
  const merging = `(SELECT count() > 0 FROM system.merges WHERE ${own})`;
  const sql = `SELECT ${FREE_BYTES} >= ${LEAST_FREE_BYTES} + if(${merging}, 0, 1.1 * ${largest})`;
  return (await ask(driver, sql)) === '1';
}
