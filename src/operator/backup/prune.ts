import { CisternError } from '../../common/errors.ts';
import type { Archive } from './archive.ts';
import type { Blobs } from './blobs.ts';
import type { Blob } from './format.ts';
import { listBackups, manifestKey, ofInstall } from './manifests.ts';

/** Keeps the install's `keep` newest backups, and the files that they name. */
export async function prune(
  archive: Archive,
  blobs: Blobs,
  { installId, newest, keep }: { installId: string; newest: string; keep: number },
): Promise<{ pruned: string[]; warnings: string[] }> {
  const backups = await listBackups(archive);
  // The one just taken stays, whatever the clocks of the others said.
  const own = ofInstall(backups, installId).sort((a, b) => Number(b.id === newest) - Number(a.id === newest));
  const pruned = own.slice(keep).map(({ id }) => id);
  for (const id of pruned) await archive.remove(manifestKey(id));

  const problems = backups.flatMap((backup) => ('problem' in backup ? backup.problem : []));
  const needed: Blob[][] = [];
  for (const manifest of own.slice(0, keep)) {
    try {
      needed.push([manifest.index], await blobs.readIndex(manifest));
    } catch (error) {
      if (!(error instanceof CisternError) || error.code !== 'bad_data') throw error;
      problems.push(error.message);
    }
  }
  if (problems.length === 0) await blobs.removeAllBut(needed.flat());
  return { pruned, warnings: problems.map((problem) => `${problem} No files are pruned, since it may need them.`) };
}
