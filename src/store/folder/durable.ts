import { mkdir, open, rename } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Moves a finished file into place, so that after a crash it is either whole or absent. */
export async function moveDurably(from: string, to: string): Promise<void> {
  const folder = dirname(to);
  const [, changedParents] = await Promise.all([sync(from, 'r+'), makeFolder(folder)]);
  await rename(from, to);
  await Promise.all([folder, ...changedParents].map(syncFolder));
}

/** A new folder is durable only once its parent is synced, so this gives those parents. */
async function makeFolder(folder: string): Promise<string[]> {
  const firstCreated = await mkdir(folder, { recursive: true });
  if (firstCreated === undefined) return [];
  const parents: string[] = [];
  for (let created = folder; created.length >= firstCreated.length; created = dirname(created)) {
    parents.push(dirname(created));
  }
  return parents;
}

async function syncFolder(folder: string): Promise<void> {
  // Windows cannot open a folder, and journals renames itself.
  if (process.platform !== 'win32') await sync(folder, 'r');
}

async function sync(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
