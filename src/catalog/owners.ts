/** All that a reader learns of how fresh a share is: that its owner's dataset is out of date. No name, time or cause. */
import type { Call } from '../common/call.ts';
import type { Dataset } from '../registry/datasets.ts';
import { readFollowers } from '../registry/lineage.ts';
import { readOutdatedMirrorIds, shareIdOf } from '../registry/shares.ts';
import type { Db } from '../registry/tables.ts';

/** For whatever reads these datasets: which of them, or of their ancestors, mirror such a dataset. */
export async function ownerWarnings(db: Db, datasets: Dataset[], call: Call): Promise<string[]> {
  const dependent = datasets.filter((dataset) => shareIdOf(dataset) || dataset.head.query);
  const mirrorIds = dependent.length > 0 ? await readOutdatedMirrorIds(db, call.tenant.name) : [];
  const followers = await Promise.all(mirrorIds.map((id) => readFollowers(db, id)));
  const subjects = dependent.flatMap(({ id, name }) => {
    if (mirrorIds.includes(id)) return `"${name}"`;
    return followers.some((ids) => ids.has(id)) ? `A source of "${name}"` : [];
  });
  return [...new Set(subjects)].map(
    (subject) => `${subject} is shared with you, and is out of date at its owner, who alone can refresh it.`,
  );
}
