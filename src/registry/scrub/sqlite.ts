import { sql } from 'kysely';
import type { Db } from '../tables.ts';

const PAGES_AT_ONCE = 1000;
const [LEAF_HEADER_BYTES, INTERIOR_HEADER_BYTES] = [8, 12];

/**
 * `secure_delete` zeroes a deleted row, but not the stale copies that an earlier split of its page left in the page's
 * unused middle. VACUUM would, but needs room and memory for the whole file. False if an outside reader holds the log.
 */
export async function scrubSqlite(db: Db, tables: string[]): Promise<boolean> {
  for (const table of tables) {
    await db.transaction().execute(async (tx) => {
      // The lock must come before the pages are read.
      await sql`update meta set value = value where 0`.execute(tx);
      const { rows: trees } = await sql<{
        name: string;
      }>`select name from sqlite_schema where tbl_name = ${table}`.execute(tx);
      for (const { name } of trees) await zeroUnusedSpace(tx, name);
    });
  }
  const { rows } = await sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`.execute(db);
  return rows[0]?.busy === 0;
}

async function zeroUnusedSpace(tx: Db, tree: string): Promise<void> {
  const { rows: pages } = await sql<{ pageno: number; pagetype: string }>`
    select pageno, pagetype from dbstat where name = ${tree} and pagetype != 'overflow'`.execute(tx);
  const leaves = new Set(pages.flatMap(({ pageno, pagetype }) => (pagetype === 'leaf' ? pageno : [])));
  for (let at = 0; at < pages.length; at += PAGES_AT_ONCE) {
    const numbers = JSON.stringify(pages.slice(at, at + PAGES_AT_ONCE).map(({ pageno }) => pageno));
    const { rows } = await sql<{ pgno: number; data: ArrayBuffer }>`
      select pgno, data from json_each(${numbers}) cross join sqlite_dbpage on pgno = value`.execute(tx);
    for (const { pgno, data } of rows) {
      const page = Buffer.from(data);
      // A page has a header, two bytes for each cell, unused space, and then the cells. Zero stands for 65,536.
      const start = (leaves.has(pgno) ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES) + 2 * page.readUInt16BE(3);
      const unused = page.subarray(start, page.readUInt16BE(5) || page.length);
      if (unused.equals(Buffer.alloc(unused.length))) continue;
      unused.fill(0);
      await sql`update sqlite_dbpage set data = ${page} where pgno = ${pgno}`.execute(tx);
    }
  }
}
