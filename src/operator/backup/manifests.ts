/** A manifest is written last, so a backup exists only once it is whole. */
import { writeFile } from 'node:fs/promises';
import { CisternError } from '../../common/errors.ts';
import { newId, sha256 } from '../../common/ids.ts';
import { VERSION } from '../../common/version.ts';
import type { Archive } from './archive.ts';
import { type BackupManifest, damaged, FORMATS, MANIFEST } from './format.ts';

const FOLDER = 'snapshots/';

/** A backup whose manifest this release cannot use. */
export interface Unreadable {
  id: string;
  problem: string;
}

export function manifestKey(id: string): string {
  return `${FOLDER}${id}.json`;
}

/** Sorts by time. */
export function newBackupId(time: Date): string {
  return `${time.toISOString().replace(/[-:.]/g, '')}-${newId().slice(0, 6)}`;
}

/** Newest first. */
export async function backupIds(archive: Archive): Promise<string[]> {
  const names = [...(await archive.list(FOLDER)).keys()];
  return names
    .flatMap((name) => /^(\d{8}T\d{9}Z-[\da-f]{6})\.json$/.exec(name)?.[1] ?? [])
    .sort()
    .reverse();
}

export function writeManifest(
  archive: Archive,
  manifest: BackupManifest,
  spare: string,
  signal: AbortSignal,
): Promise<void> {
  const text = JSON.stringify({ sha256: sha256(JSON.stringify(manifest)), manifest }, null, 2);
  return archive.write(manifestKey(manifest.id), spare, (path) => writeFile(path, `${text}\n`), signal);
}

export async function readManifest(archive: Archive, id: string): Promise<BackupManifest> {
  const key = manifestKey(id);
  const bytes = await archive.get(key);
  if (!bytes) throw new CisternError('not_found', `The backup ${id} is gone.`, '`cistern backup --list` shows them.');
  const manifest = unseal(String(bytes));
  if (!manifest) throw damaged(key, 'does not match its checksum');
  for (const [part, known] of Object.entries(FORMATS)) {
    const found = manifest.formats?.[part] ?? 0;
    if (found <= known) continue;
    const message = `The backup ${id} has ${part} format ${found}, but Cistern ${VERSION} reads only up to ${known}.`;
    throw new CisternError('bad_data', message, 'Upgrade Cistern. Nothing was changed.');
  }
  const { data, error } = MANIFEST.safeParse(manifest);
  if (data?.id !== id) throw damaged(key, 'is not the manifest of that backup', error);
  return data;
}

/** Newest first. */
export async function listBackups(archive: Archive): Promise<(BackupManifest | Unreadable)[]> {
  const backups: (BackupManifest | Unreadable)[] = [];
  for (const id of await backupIds(archive)) {
    try {
      backups.push(await readManifest(archive, id));
    } catch (error) {
      if (!(error instanceof CisternError) || error.code === 'unavailable') throw error;
      if (error.code !== 'not_found') backups.push({ id, problem: error.message });
    }
  }
  return backups;
}

export function ofInstall(backups: (BackupManifest | Unreadable)[], installId: string): BackupManifest[] {
  return backups.filter((backup): backup is BackupManifest => 'index' in backup && backup.install_id === installId);
}

function unseal(text: string): { formats?: Record<string, number> } | undefined {
  try {
    const { sha256: expected, manifest } = JSON.parse(text);
    return sha256(JSON.stringify(manifest)) === expected ? manifest : undefined;
  } catch {
    return undefined;
  }
}
