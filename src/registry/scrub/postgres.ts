import { sql } from 'kysely';
import type { Db } from '../tables.ts';

/** Every replica waits while a table is written anew, so only a small one is. */
const MOST_REWRITTEN_BYTES = 8 * 2 ** 20;

/** Takes deleted rows out of the tables, and out of the planner's samples. The write-ahead log is beyond reach. */
export async function scrubPostgres(db: Db, tables: string[]): Promise<boolean> {
  for (const table of tables) {
    const { rows } = await sql<{ bytes: number }>`select pg_total_relation_size(${table}::regclass) as bytes`.execute(
      db,
    );
    const full = sql.raw(String((rows[0]?.bytes ?? 0) <= MOST_REWRITTEN_BYTES));
    await sql`vacuum (full ${full}, analyze, skip_locked) ${sql.table(table)}`.execute(db);
  }
  return true;
}
