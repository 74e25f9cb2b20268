import { isFollowed, isLater, type Parent, readFollowers, readParents } from './lineage.ts';
import { type Db, inBatches } from './tables.ts';

export async function markStale(tx: Db, ids: Iterable<string>, stale: 0 | 1 = 1): Promise<void> {
  for (const batch of inBatches([...ids])) {
    await tx.updateTable('datasets').set({ stale }).where('id', 'in', batch).execute();
  }
}

/** The parents that are followed and have a new version, are gone, or are stale themselves. */
export async function movedOn<Known extends Parent>(db: Db, parents: Known[]): Promise<Known[]> {
  const followed = parents.filter(isFollowed);
  const live = await readLive(db, followed);
  return followed.filter(({ id, version }) => {
    const now = live.get(id);
    return !now || now.stale === 1 || now.version !== version;
  });
}

/** Rows that an append or a step brought are the dataset's own once their source is gone, as a staging table soon is. */
export async function releaseGone(db: Db, parents: Parent[]): Promise<Parent[]> {
  const added = parents.filter((parent) => isFollowed(parent) && isLater(parent));
  const live = await readLive(db, added);
  return parents.map((parent) =>
    added.includes(parent) && !live.has(parent.id) ? { ...parent, pinned: true } : parent,
  );
}

/** Brings what follows a dataset up to date with its being forgotten. */
export async function loseSource(tx: Db, id: string): Promise<void> {
  const before = await readFollowers(tx, id);
  const { numUpdatedRows: released } = await tx
    .updateTable('lineage')
    .set({ pinned: 1 })
    .where((eb) => eb.and({ parent_id: id, pinned: 0 }))
    .where('role', 'in', ['added', 'step'])
    .executeTakeFirst();
  if (released > 0n) await judgeAgain(tx, before);
  await markStale(tx, released > 0n ? await readFollowers(tx, id) : before);
}

/** Works out afresh whether these are stale. All that follows one of them must be among them. */
export async function judgeAgain(tx: Db, ids: Set<string>): Promise<void> {
  await markStale(tx, ids, 0);
  const stale = new Set<string>();
  for (const batch of inBatches([...ids])) {
    for (const { id, version } of await tx
      .selectFrom('datasets')
      .select(['id', 'version'])
      .where('id', 'in', batch)
      .execute()) {
      if (stale.has(id)) continue;
      if ((await movedOn(tx, await readParents(tx, { datasetId: id, version }))).length === 0) continue;
      for (const found of [id, ...(await readFollowers(tx, id))]) stale.add(found);
    }
  }
  await markStale(tx, stale);
}

/** By id, those of the parents that are not forgotten. */
export async function readLive(
  db: Db,
  parents: Parent[],
): Promise<Map<string | null, { version: number; stale: number }>> {
  const live = new Map<string | null, { version: number; stale: number }>();
  for (const ids of inBatches(parents.flatMap(({ id }) => id ?? []))) {
    const rows = db.selectFrom('datasets').select(['id', 'version', 'stale']).where('id', 'in', ids);
    for (const row of await rows.where('live_name', 'is not', null).execute()) live.set(row.id, row);
  }
  return live;
}
