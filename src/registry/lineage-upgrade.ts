import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import { withAdded, withInherited } from './ancestry.ts';
import { addParents, isFollowed, type Parent, readFollowers, readParents } from './lineage.ts';
import { judgeAgain, readLive, releaseGone } from './staleness.ts';
import type { Db } from './tables.ts';
import type { VersionKey } from './versions.ts';
import { findVersion, type Version } from './versions.ts';

/** A version as format 1 recorded it, and its lineage as it would be recorded now. */
interface Mended {
  version: Version;
  recorded: Parent[];
  parents: Parent[];
}

/**
 * Format 1 cut the lineage of a dataset that read itself, and had a root follow what was appended to it. Its rows have
 * no role. They are mended here from the versions that are kept.
 */
export async function upgradeLineage(db: Db): Promise<void> {
  const tenants = await db
    .selectFrom('lineage')
    .innerJoin('datasets', 'datasets.id', 'child_id')
    .select('tenant_id')
    .distinct()
    .where('role', 'is', null)
    .execute();
  for (const { tenant_id: tenantId } of tenants) await db.transaction().execute((tx) => upgradeTenant(tx, tenantId));
}

async function upgradeTenant(tx: Db, tenantId: string): Promise<void> {
  // As every write does, so that replicas which start together take turns.
  await tx.updateTable('tenants').set({ revision: sql`revision + 1` }).where('id', '=', tenantId).execute();
  const histories = new Map<string, Mended[]>();
  for (const key of await findAffected(tx, tenantId)) {
    const version = (await findVersion(tx, key.datasetId, key.version)) as Version;
    const recorded = await readParents(tx, key);
    const history = histories.get(key.datasetId) ?? [];
    const parents = await mend(tx, version, recorded, history);
    history.push({ version, recorded, parents });
    histories.set(key.datasetId, history);
    await tx
      .deleteFrom('lineage')
      .where((eb) => eb.and({ child_id: key.datasetId, child_version: key.version }))
      .execute();
    await addParents(tx, key, parents);
  }
  const own = tx.selectFrom('datasets').select('id').where('tenant_id', '=', tenantId);
  await tx
    .updateTable('lineage')
    .set({ role: 'read' })
    .where('role', 'is', null)
    .where('child_id', 'in', own)
    .execute();

  const affected = new Set(histories.keys());
  for (const id of histories.keys()) for (const follower of await readFollowers(tx, id)) affected.add(follower);
  await judgeAgain(tx, affected);
}

/** The versions that no one query gave, or that read their own dataset or a descendant. Oldest first. */
function findAffected(tx: Db, tenantId: string): Promise<VersionKey[]> {
  return tx
    .selectFrom('lineage')
    .innerJoin('datasets', 'datasets.id', 'child_id')
    .innerJoin('versions', (join) =>
      join.onRef('dataset_id', '=', 'child_id').onRef('versions.version', '=', 'child_version'),
    )
    .select(['child_id as datasetId', 'child_version as version', 'versions.created_at'])
    .distinct()
    .where('tenant_id', '=', tenantId)
    .where('role', 'is', null)
    .where((eb) => eb.or([eb('reproducible', '=', 0), eb('pinned', '=', 1).and('parent_id', 'is not', null)]))
    .orderBy('versions.created_at')
    .orderBy('child_version')
    .execute();
}

async function mend(tx: Db, version: Version, recorded: Parent[], history: Mended[]): Promise<Parent[]> {
  const id = version.datasetId;
  const followers = await readFollowers(tx, id);
  const parents = await (version.query?.reproducible
    ? mendQuery(tx, version, recorded, followers)
    : mendChange(tx, version, recorded, history));
  // While its lineage was cut, a source may have been derived from the dataset in turn.
  return releaseGone(
    tx,
    parents.map((parent) => (followers.has(parent.id ?? '') ? { ...parent, pinned: true } : parent)),
  );
}

async function mendQuery(tx: Db, version: Version, recorded: Parent[], followers: Set<string>): Promise<Parent[]> {
  const id = version.datasetId;
  // A parent that is pinned, though the SQL names no version of it, was a descendant.
  const rereads = recorded.filter(
    (parent) => parent.id === id || (parent.id !== null && parent.pinned && !parent.writtenName.includes('@')),
  );
  const looping = new Set([id, ...followers, ...rereads.map((parent) => parent.id)]);
  const before: Parent = { writtenName: '', id, version: version.version - 1, pinned: false, role: 'read' };
  const parentsOf = async (key: VersionKey): Promise<Parent[] | undefined> => {
    const parents = (await findVersion(tx, key.datasetId, key.version)) && (await readParents(tx, key));
    if (key.datasetId === id) return parents;
    // A descendant that is gone was derived from the dataset as it was before, and so may its parents have been.
    const live = await readLive(tx, parents ?? []);
    for (const parent of parents ?? []) if (isFollowed(parent) && !live.has(parent.id)) looping.add(parent.id);
    return parents ?? [before];
  };
  return withInherited({ id, loops: (parent) => looping.has(parent.id), parentsOf }, recorded, rereads);
}

async function mendChange(tx: Db, version: Version, recorded: Parent[], history: Mended[]): Promise<Parent[]> {
  const source = ({ id, version: number }: Parent): unknown[] => [id, number];
  // Without the version that it builds on, nothing tells the dataset's origin from what was appended.
  const unknown = recorded.map((parent): Parent => ({ ...parent, role: 'added' }));
  if (version.operation === 'restore') {
    const isRestored = (earlier: Mended): boolean =>
      earlier.version.query?.sql === version.query?.sql &&
      !earlier.version.query?.reproducible &&
      isDeepStrictEqual(earlier.recorded.map(source), recorded.map(source));
    return history.findLast(isRestored)?.parents ?? unknown;
  }
  const previous = await findVersion(tx, version.datasetId, version.version - 1);
  if (!previous) return unknown;
  const earlier = await readParents(tx, previous);
  const last = history.at(-1);
  const carried = last?.version.version === previous.version ? last.recorded : earlier;
  return withAdded(
    earlier,
    recorded.filter((parent) => !carried.some((old) => isDeepStrictEqual(old, parent))),
  );
}
