import { sql } from 'kysely';
import { readMeta, settleMeta } from './meta.ts';
import { type Db, inBatches } from './tables.ts';

/** Rises after each marking. Leases and marks are compared by it, so no two machines' clocks need agree. */
export async function readGeneration(db: Db): Promise<number> {
  return Number((await readMeta(db, 'sweep_generation')) ?? 0);
}

export async function nextGeneration(db: Db): Promise<number> {
  const current = await settleMeta(db, 'sweep_generation', '0');
  const next = String(Number(current) + 1);
  // If another sweep has raised it meanwhile, that serves as well.
  await db
    .updateTable('meta')
    .set({ value: next })
    .where('name', '=', 'sweep_generation')
    .where('value', '=', current)
    .execute();
  return Number(next);
}

/** The generation of each marked key below a prefix. */
export async function readGarbage(db: Db, prefix: string): Promise<Map<string, number>> {
  const rows = await db.selectFrom('garbage').selectAll().where(below(prefix)).execute();
  return new Map(rows.map((row) => [row.store_key, row.generation]));
}

/** Records that no version names these keys now. */
export async function markGarbage(db: Db, keys: string[]): Promise<void> {
  const generation = await readGeneration(db);
  await forgetGarbage(db, keys);
  for (const batch of inBatches(keys)) {
    await db
      .insertInto('garbage')
      .values(batch.map((key) => ({ store_key: key, generation })))
      .execute();
  }
}

export async function forgetGarbage(db: Db, keys: string[]): Promise<void> {
  for (const batch of inBatches(keys)) await db.deleteFrom('garbage').where('store_key', 'in', batch).execute();
}

/** For a transaction that stops naming files: a mark from before they were first named would let them go too soon. */
export async function unmarkGarbage(tx: Db, prefix: string): Promise<void> {
  await tx.deleteFrom('garbage').where(below(prefix)).execute();
}

function below(prefix: string): ReturnType<typeof sql<boolean>> {
  return sql<boolean>`store_key >= ${prefix} and store_key < ${`${prefix.slice(0, -1)}0`}`;
}
