/**
 * Vectors have a table for each model, since those of two cannot be compared. A vector counts only while
 * a record has its key, which includes a digest of the text, so a late one cannot bring back or change a record.
 */
import type { Clickhouse } from '../../../clickhouse/clickhouse.ts';
import { SYNCED_MERGES } from '../../../clickhouse/table-settings.ts';
import type { Shelf } from './shelf.ts';

const VECTOR_KEY = 'tenant, domain, user_id, id, digest';

/** Stands for a session beside a vector, so that the turns around a near one can be found. */
export const CHAT_SQL = 'xxHash32(session_id)';

/** A vector is kept as bytes, which `scale` brings back to length 1. A row is embedded once it has piece 0. */
export function createVectorTable(clickhouse: Clickhouse, table: string): Promise<void> {
  return clickhouse.command(
    `CREATE TABLE IF NOT EXISTS ${table} (
       tenant Int64, domain String, user_id String, id String, digest String, piece UInt32, chat UInt32, seq Int64,
       scale Float32, embedding Array(Int8) CODEC(NONE)
     ) ENGINE = ReplacingMergeTree ORDER BY (${VECTOR_KEY}, piece)
     SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 1, cleanup_delay_period = 1,
       max_cleanup_delay_period = 2, cleanup_delay_period_random_add = 0, ${SYNCED_MERGES}`,
  );
}

/** Those of any tenant that have a row without a vector. */
export async function shelvesBehind(clickhouse: Clickhouse, table: string, signal: AbortSignal): Promise<Shelf[]> {
  const { rows } = await clickhouse.select<Omit<Shelf, 'tenant'> & { owner: string }>(
    `SELECT DISTINCT toString(tenant) AS owner, domain, user_id FROM records FINAL
     WHERE (${VECTOR_KEY}) NOT IN (SELECT ${VECTOR_KEY} FROM ${table} WHERE piece = 0)`,
    signal,
  );
  return rows.map(({ owner, ...shelf }) => ({ ...shelf, tenant: owner }));
}

/** Drops the vectors of other models, and those of rows that were replaced. */
export async function keepOnlyVectorsIn(clickhouse: Clickhouse, table: string, signal: AbortSignal): Promise<void> {
  for (const other of await vectorTables(clickhouse)) {
    if (other !== table) await clickhouse.command(`DROP TABLE IF EXISTS ${other} SYNC`, signal);
  }
  await eraseStrayVectors(clickhouse, '1', [table]);
}

async function vectorTables(clickhouse: Clickhouse): Promise<string[]> {
  const { rows } = await clickhouse.select<{ name: string }>(
    "SELECT name FROM system.tables WHERE database = currentDatabase() AND match(name, '^vectors_[0-9a-f]{12}_[0-9]+$')",
  );
  return rows.map(({ name }) => name);
}

/**
 * Erases the vectors whose records are gone, of any model unless `tables` are named, and returns the tables that had
 * some. `scope` is a condition on the columns of the key.
 */
export async function eraseStrayVectors(clickhouse: Clickhouse, scope: string, tables?: string[]): Promise<string[]> {
  const changed: string[] = [];
  for (const table of tables ?? (await vectorTables(clickhouse))) {
    const { rows } = await clickhouse.select<{ owner: string }>(
      `SELECT DISTINCT toString(tenant) AS owner FROM ${table} WHERE ${strayIn(scope)}`,
    );
    if (rows.length === 0) continue;
    // By tenant, because ClickHouse keeps the text of a deletion and `scope` may name a user.
    const sql = `ALTER TABLE ${table} DELETE WHERE ${strayIn(`tenant IN (${rows.map(({ owner }) => owner).join(', ')})`)}`;
    await clickhouse.command(sql, undefined, { mutations_sync: 2, allow_nondeterministic_mutations: 1 });
    changed.push(table);
  }
  return changed;
}

function strayIn(scope: string): string {
  return `${scope} AND (${VECTOR_KEY}) NOT IN (SELECT ${VECTOR_KEY} FROM records FINAL WHERE ${scope})`;
}
