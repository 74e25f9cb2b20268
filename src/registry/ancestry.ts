import { isFollowed, isLater, type Parent } from './lineage.ts';
import type { VersionKey } from './versions.ts';

/** How a new version's lineage follows from that of the versions which its rows pass through. */
export interface Ancestry {
  /** The dataset that the version is of. */
  id: string;
  /** Whether a parent is that dataset, or is derived from it. */
  loops(parent: Parent): boolean;
  /** Nothing, where that is no longer known. */
  parentsOf(version: VersionKey): Promise<Parent[] | undefined>;
}

/** Its rows were given, not derived from something that can change. What is added to it later leaves it so. */
export function isRoot(parents: Parent[]): boolean {
  return parents.every(({ id, pinned, role }) => pinned && (id !== null || role === 'added'));
}

/** The lineage after rows from `read` have joined rows that came from `earlier`. */
export function withAdded(earlier: Parent[], read: Parent[]): Parent[] {
  const root = isRoot(earlier);
  const added = read.map((parent): Parent => ({ ...parent, role: 'added', pinned: root || parent.pinned }));
  const parents = new Map<string, Parent>();
  for (const parent of earlier) keepOlder(parents, parent);
  // Appending from a source that is followed already is how a dataset catches up with it.
  for (const parent of added)
    parents.set(keyOf(parent), { ...parent, role: parents.get(keyOf(parent))?.role ?? 'added' });
  return [...parents.values()];
}

/**
 * A dataset can never follow itself, so each parent in `rereads` is pinned. The sources behind those are followed in
 * their place, at the versions that the rows came from.
 */
export async function withInherited(ancestry: Ancestry, parents: Parent[], rereads: Parent[]): Promise<Parent[]> {
  const pinned = parents.map((parent) => (rereads.includes(parent) ? { ...parent, pinned: true } : parent));
  const inherited = new Map<string, Parent>();
  const ownVersions: Parent[][] = [];
  const toVisit = new Map(rereads.map((parent) => [`${parent.id}@${parent.version}`, parent]));
  for (const { id, version } of toVisit.values()) {
    const behind = await ancestry.parentsOf({ datasetId: id ?? '', version: version ?? 0 });
    if (behind && id === ancestry.id) ownVersions.push(behind);
    for (const parent of behind ?? []) {
      if (isFollowed(parent) && ancestry.loops(parent)) toVisit.set(`${parent.id}@${parent.version}`, parent);
      else if (parent.id !== ancestry.id)
        keepOlder(inherited, { ...parent, role: isLater(parent) ? 'added' : 'inherited' });
    }
  }
  const all = [...pinned, ...inherited.values()];
  const staysRoot = ownVersions.length > 0 && ownVersions.every(isRoot);
  return staysRoot ? all.map((parent) => ({ ...parent, pinned: true, role: 'added' })) : all;
}

/** One for each source, at the oldest version that was read. */
export function oldestOf(parents: Parent[]): Parent[] {
  const oldest = new Map<string, Parent>();
  for (const parent of parents) keepOlder(oldest, parent);
  return [...oldest.values()];
}

function keyOf({ id, writtenName, pinned }: Parent): string {
  return `${id ?? writtenName} ${pinned}`;
}

/** Rows that came from two versions of a source are as old as the older. */
function keepOlder(parents: Map<string, Parent>, parent: Parent): void {
  const held = parents.get(keyOf(parent));
  if (!held || (parent.version ?? 0) < (held.version ?? 0)) parents.set(keyOf(parent), parent);
}
