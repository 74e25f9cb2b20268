import { newId } from '../common/ids.ts';
import type { Clickhouse } from './driver.ts';
import { identifier, literal } from './sql.ts';

/** What ClickHouse asks for before it writes any part. */
const LEAST_FREE_BYTES = 2 ** 20;
const FREE_BYTES = "(SELECT min(free_space) FROM system.disks WHERE name = 'default')";

export async function ask(clickhouse: Clickhouse, sql: string): Promise<string> {
  return (await clickhouse.run({ id: newId(), sql, settings: {} }, 'TSV')).trim();
}

/** ClickHouse starts without its tables, and says that one is damaged only when it is read. */
export async function loadTables(clickhouse: Clickhouse): Promise<void> {
  const { database } = clickhouse;
  const sql = `SELECT name FROM system.tables WHERE database = ${literal(database)} AND engine LIKE '%MergeTree'`;
  const reads = (await ask(clickhouse, sql))
    .split('\n')
    .filter((table) => /^\w+$/.test(table))
    .map((table) => `SELECT count() FROM ${identifier(database)}.${identifier(table)}`);
  if (reads.length > 0) await ask(clickhouse, reads.join(' UNION ALL '));
}

export async function hasRoom(clickhouse: Clickhouse): Promise<boolean> {
  return (await ask(clickhouse, `SELECT ${FREE_BYTES} >= ${LEAST_FREE_BYTES}`)) === '1';
}

/**
 * A deletion writes each part anew. Without room for the largest, ClickHouse does not fail: it waits for ever. Room
 * that a running merge has taken comes back.
 */
export async function canRewrite(clickhouse: Clickhouse, table: string): Promise<boolean> {
  const own = `database = currentDatabase() AND table = ${literal(table)}`;
  const largest = `(SELECT max(bytes_on_disk) FROM system.parts WHERE ${own} AND active AND disk_name = 'default')`;
  const merging = `(SELECT count() > 0 FROM system.merges WHERE ${own})`;
  const sql = `SELECT ${FREE_BYTES} >= ${LEAST_FREE_BYTES} + if(${merging}, 0, 1.1 * ${largest})`;
  return (await ask(clickhouse, sql)) === '1';
}
