import { type Inspected, inspectDataset, listManyDatasets } from '../../api/datasets.ts';
import { ApiError } from '../../api/request.ts';

/** Each is one call, and a larger picture cannot be read. */
export const MOST_NODES = 60;

export interface Family {
  /** `null` stands for a parent that is no dataset now: a reference table, or one that was forgotten. */
  members: Map<string, Inspected | null>;
  whole: boolean;
}

function inspectRelative(name: string, signal: AbortSignal): Promise<Inspected | null> {
  return inspectDataset(name, signal).catch((error: unknown) => {
    if (error instanceof ApiError && ['not_found', 'invalid_argument'].includes(error.code)) return null;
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
    found.flatMap((dataset) => dataset?.lineage[way] ?? []),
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
    await Promise.all((['parents', 'children'] as const).map((way) => follow(family, root.lineage[way], way, signal)));
  } else {
    const derived = (await listManyDatasets(signal)).filter(({ source }) => source === 'derived');
    await follow(
      family,
      derived.map((dataset) => dataset.name),
      'parents',
      signal,
    );
  }
  return family;
}
