import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Only catches a hang. It outlasts the lease of a process that was killed. */
const PATIENCE_MS = 75_000;

/** The tenants' files that a running server's upkeep does not remove, however long it is given. */
export async function leftovers(dataDir) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const files = await filesUnder(join(dataDir, 'store', 'tenants'));
    if (files.length === 0 || Date.now() > deadline) return files;
    await sleep(100);
  }
}

async function filesUnder(folder) {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    // Upkeep may remove a folder between its being listed and being read.
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  const below = (entry) => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name));
  return (await Promise.all(entries.map(below))).flat();
}
