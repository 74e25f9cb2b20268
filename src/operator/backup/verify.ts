import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import { Closers } from '../../common/closers.ts';
import { CisternError } from '../../common/errors.ts';
import type { Settings } from '../../settings/settings.ts';
import type { CopyProgress } from '../migrate/files.ts';
import { type Archive, openArchive } from './archive.ts';
import { Blobs, PARALLEL_FILES } from './blobs.ts';
import type { BackupManifest, Entry } from './format.ts';
import { backupIds, readManifest } from './manifests.ts';

export interface Verified {
  archive: Archive;
  manifest: BackupManifest;
  entries: Entry[];
}

/** Reads every byte of a backup, by default the newest, and then runs `work`. It opens no part of the install. */
export async function withVerified<Result>(
  settings: Settings,
  id: string | undefined,
  progress: CopyProgress,
  signal: AbortSignal,
  work: (backup: Verified) => Promise<Result>,
): Promise<Result> {
  const closers = new Closers();
  try {
    const archive = await openArchive(settings, closers);
    const found = (await backupIds(archive)).find((other) => other === (id ?? other));
    if (!found) {
      const message = `${settings.backupUrl} holds no backup${id ? ` "${id}"` : ''}.`;
      throw new CisternError('not_found', message, '`cistern backup --list` shows what a place holds.');
    }
    const manifest = await readManifest(archive, found);
    const scratch = await mkdtemp(join(tmpdir(), 'cistern-verify-'));
    closers.add(() => rm(scratch, { recursive: true, force: true, maxRetries: 3 }));
    const blobs = new Blobs(archive, manifest.install_id, scratch, signal);
    const entries = await blobs.readIndex(manifest);
    progress.start(manifest.stored_bytes);
    const verify = (entry: Entry): Promise<void> =>
      blobs.extract(entry).then(() => progress.advance(entry.stored_bytes, 'verifying'));
    await pMap(entries, verify, { concurrency: PARALLEL_FILES, signal });
    return await work({ archive, manifest, entries });
  } finally {
    await closers.close();
  }
}
