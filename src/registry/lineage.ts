import { type Db, flag, inBatches } from './tables.ts';
import type { VersionKey } from './versions.ts';

/** A table that a version's rows came from. */
export interface Parent {
  /** As the SQL names it, with any `@3`. */
  writtenName: string;
  /** Null for a table that is no dataset. */
  id: string | null;
  version: number | null;
  /** The child means this very version, so a later one does not make it stale. */
  pinned: boolean;
  /**
   * `read`: the query that derived the dataset names it. `step`: a step of its recipe does.
   * `added`: rows came from it later, by an append or into a root. `inherited`: it stands behind an earlier version of the dataset, which the query read.
   */
  role: 'read' | 'step' | 'added' | 'inherited';
}

export function isFollowed({ id, pinned }: Parent): boolean {
  return id !== null && !pinned;
}

/** It came after the dataset was derived, so it is followed only while it lasts. */
export function isLater({ role }: Parent): boolean {
  return role === 'added' || role === 'step';
}

export interface KnownParent extends Parent {
  /** What it is called now. */
  name: string;
}

export interface Child {
  id: string;
  name: string;
  pinned: boolean;
  stale: boolean;
}

async function readLinks(db: Db, { datasetId, version }: VersionKey): Promise<[KnownParent, isGone: boolean][]> {
  const rows = await db
    .selectFrom('lineage')
    .leftJoin('datasets', 'datasets.id', 'lineage.parent_id')
    .select(['written_name', 'parent_id', 'parent_version', 'pinned', 'role', 'name', 'live_name'])
    .where('child_id', '=', datasetId)
    .where('child_version', '=', version)
    .orderBy('ordinal')
    .execute();
  return rows.map((row) => [
    {
      writtenName: row.written_name,
      id: row.parent_id,
      version: row.parent_version,
      pinned: row.pinned === 1,
      role: row.role ?? 'read',
      name: row.name ?? row.written_name.replace(/@\d+$/, ''),
    },
    row.parent_id !== null && row.live_name === null,
  ]);
}

export async function readParents(db: Db, child: VersionKey): Promise<KnownParent[]> {
  return (await readLinks(db, child)).map(([parent]) => parent);
}

/** The names that stand only for parents which were forgotten or purged. */
export async function readGoneParents(db: Db, child: VersionKey): Promise<Set<string>> {
  const links = await readLinks(db, child);
  const present = new Set(links.filter(([, isGone]) => !isGone).map(([{ name }]) => name));
  return new Set(links.map(([{ name }]) => name).filter((name) => !present.has(name)));
}

/** The live datasets whose latest version read any of these. One that read them twice comes twice. */
export async function readChildren(db: Db, parentIds: string[]): Promise<Child[]> {
  const children: Child[] = [];
  for (const ids of inBatches(parentIds)) {
    const rows = await db
      .selectFrom('lineage')
      .innerJoin('datasets', (join) => join.onRef('id', '=', 'child_id').onRef('version', '=', 'child_version'))
      .select(['id', 'name', 'pinned', 'stale'])
      .where('parent_id', 'in', ids)
      .whereRef('child_id', '!=', 'parent_id')
      .where('live_name', 'is not', null)
      .orderBy('name')
      .execute();
    children.push(
      ...rows.map(({ id, name, pinned, stale }) => ({ id, name, pinned: pinned === 1, stale: stale === 1 })),
    );
  }
  return children;
}

/** The same for a table that is no dataset. */
export function readChildrenByName(db: Db, tenantId: string, writtenName: string): Promise<{ name: string }[]> {
  return db
    .selectFrom('datasets')
    .innerJoin('lineage', (join) => join.onRef('id', '=', 'child_id').onRef('version', '=', 'child_version'))
    .select('name')
    .where((eb) => eb.and({ tenant_id: tenantId, written_name: writtenName }))
    .where('live_name', 'is not', null)
    .execute();
}

/** The ids of all that follows this dataset's latest version, at any distance. */
export async function readFollowers(db: Db, id: string): Promise<Set<string>> {
  const followers = new Set<string>();
  for (let frontier = [id]; frontier.length > 0; ) {
    const children = await readChildren(db, frontier);
    frontier = [
      ...new Set(children.filter((child) => !child.pinned && !followers.has(child.id)).map((child) => child.id)),
    ];
    for (const found of frontier) followers.add(found);
  }
  return followers;
}

export async function addParents(tx: Db, { datasetId, version }: VersionKey, parents: Parent[]): Promise<void> {
  const rows = parents.map((parent, ordinal) => ({
    child_id: datasetId,
    child_version: version,
    ordinal,
    written_name: parent.writtenName,
    parent_id: parent.id,
    parent_version: parent.version,
    pinned: flag(parent.pinned),
    role: parent.role,
  }));
  for (const batch of inBatches(rows)) await tx.insertInto('lineage').values(batch).execute();
}
