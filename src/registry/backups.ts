/** The registry lists the backups, wherever they were sent, so that an erasure can name them. */
import { sha256 } from '../common/ids.ts';
import { type Db, inBatches } from './tables.ts';

/** Records all that an archive now holds of this install. `location` is the archive's folder or URL. */
export async function recordBackups(
  db: Db,
  location: string,
  backups: { id: string; created_at: string }[],
): Promise<void> {
  const archive = sha256(location);
  const rows = backups.map(({ id, created_at }) => ({ archive, id, created_at: Date.parse(created_at) }));
  await db.transaction().execute(async (tx) => {
    await tx.deleteFrom('backups').where('archive', '=', archive).execute();
    for (const batch of inBatches(rows)) await tx.insertInto('backups').values(batch).execute();
  });
}

/** The ids of those taken since a time, newest first. */
export async function readBackups(db: Db, since: number): Promise<string[]> {
  const taken = db.selectFrom('backups').select('id').distinct().where('created_at', '>=', since);
  return (await taken.orderBy('id', 'desc').execute()).map(({ id }) => id);
}
