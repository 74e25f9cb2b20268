import { mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { openPromise } from 'yauzl';

const ARCHIVE = fileURLToPath(new URL('../fixtures/format-1.zip', import.meta.url));
const SYMBOLIC_LINK = 0o12;

/** Keeps the fixture's past from expiring as it ages. */
export const KEEP_ALL = { CISTERN_RETENTION_DAYS: '36500', CISTERN_AUDIT_DAYS: '20000' };

/** A new folder with `data` and `backup`, both as commit 88c884b wrote them. */
export async function unpackFormat1() {
  const root = await mkdtemp(join(tmpdir(), 'cistern-format-1-'));
  const zip = await openPromise(ARCHIVE);
  for await (const entry of zip.eachEntry()) {
    const path = join(root, entry.fileName);
    const isFolder = entry.fileName.endsWith('/');
    await mkdir(isFolder ? path : dirname(path), { recursive: true });
    if (isFolder) continue;
    const bytes = await buffer(await zip.openReadStreamPromise(entry));
    await (entry.externalFileAttributes >>> 28 === SYMBOLIC_LINK ? symlink(bytes, path) : writeFile(path, bytes));
  }
  return root;
}
