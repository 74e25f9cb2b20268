import { type Inspected, inspectDataset, listPages } from '../../api/datasets.ts';
import { hasCode } from '../../api/errors.ts';

/** Each is one call, and a larger picture cannot be read. */
export const MOST_NODES = 60;

/** No name has a space. */
const FORGOTTEN = ' (forgotten)';

export interface Family {
  /** By node. `null` stands for a parent that is no dataset: a reference table, or one that was forgotten. */
  members: Map<string, Inspected | null>;
  whole: boolean;
}

/** A forgotten parent has a node of its own, since another dataset may have its name now. */
export function parentNode({ forgotten_parents }: Inspected, parent: string): string {
  return forgotten_parents.includes(parent) ? parent + FORGOTTEN : parent;
}

export function isForgotten(node: string): boolean {
  return node.endsWith(FORGOTTEN);
}

export function relativesOf(dataset: Inspected, way: 'parents' | 'children'): string[] {
  return dataset.lineage[way].map((name) => (way === 'parents' ? parentNode(dataset, name) : name));
}

async function inspectRelative(node: string, signal: AbortSignal): Promise<Inspected | null> {
  if (isForgotten(node)) return null;
  return inspectDataset(node, signal).catch((error: unknown) => {
    if (hasCode(error, 'not_found', 'invalid_argument')) return null;
    throw error;
  });
}

/** Adds `names`, and all that can be reached from them in one direction, the nearest first. */
async function follow(
  family: Family,
  names: string[],
  way: 'parents' | 'children',
  signal: AbortSignal,
): Promise<void> {
  const unseen = [...new Set(names)].filter((name) => !family.members.has(name));
  const taken = unseen.slice(0, MOST_NODES - family.members.size);
  if (taken.length < unseen.length) family.whole = false;
  if (taken.length === 0) return;
  for (const name of taken) family.members.set(name, null);
  const found = await Promise.all(taken.map((name) => inspectRelative(name, signal)));
  for (const [at, name] of taken.entries()) family.members.set(name, found[at] ?? null);
  await follow(
    family,
    found.flatMap((dataset) => (dataset ? relativesOf(dataset, way) : [])),
    way,
    signal,
  );
}

/** One dataset's ancestors and descendants or, with no name, every derived dataset and its ancestors. */
export async function traceLineage(name: string | undefined, signal: AbortSignal): Promise<Family> {
  const family: Family = { members: new Map(), whole: true };
  if (name) {
    const root = await inspectDataset(name, signal);
    family.members.set(root.name, root);
    await Promise.all(
      (['parents', 'children'] as const).map((way) => follow(family, relativesOf(root, way), way, signal)),
    );
  } else {
    const { datasets, next_cursor } = await listPages({}, signal);
    family.whole = next_cursor === null;
    const derived = datasets.filter(({ source }) => source === 'derived');
    await follow(
      family,
      derived.map((dataset) => dataset.name),
      'parents',
      signal,
    );
  }
  return family;
}
