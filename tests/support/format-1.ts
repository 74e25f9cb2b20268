import { spawnSync } from 'node:child_process';
import { mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Kysely } from 'kysely';
import { expect } from 'vitest';
import { openPromise } from 'yauzl';
import { sqliteBackend } from '../../src/registry/sqlite/backend.ts';

const SYMBOLIC_LINK = 0o12;

/** Keeps the fixture's past from expiring as it ages. */
export const KEEP_ALL = { CISTERN_RETENTION_DAYS: '36500', CISTERN_AUDIT_DAYS: '20000' };

/**
 * A new folder with `data` and `backup`, both as commit 88c884b wrote them. `format-1` has tiers, lineage and receipts, and
 * `format-1-history` has every kind of version.
 */
export async function unpackFormat1(fixture = 'format-1') {
  const root = await mkdtemp(join(tmpdir(), 'cistern-format-1-'));
  const zip = await openPromise(fileURLToPath(new URL(`../fixtures/${fixture}.zip`, import.meta.url)));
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

/** Opens a registry as it is, with no migration. */
export async function withSqlite(path, work) {
  const db = new Kysely({ dialect: sqliteBackend(path).dialect });
  return work(db).finally(() => db.destroy());
}

/** Migrates a registry in a process that is killed after so many writes. True if it finished before that. */
export function migrateUntil(writes, { url = '', path = '' }) {
  const script = fileURLToPath(new URL('die-in-migration.mjs', import.meta.url));
  const { status, signal, stderr } = spawnSync(process.execPath, [script, String(writes), url, path]);
  if (signal !== 'SIGKILL') expect(status, String(stderr)).toBe(0);
  return status === 0;
}

const batches = (count) => Array.from({ length: 6 * count }, (_, index) => [Math.floor(index / 6), index % 6]);
const [ANA, BO] = [{ city: 'Oslo' }, { city: 'Rome' }];

/** The rows of each version in `format-1-history`. */
const HISTORY = {
  log: Array.from({ length: 9 }, (_, index) => batches(index + 1)),
  people: [
    [[1, ANA, 'a']],
    [
      [1, ANA, 'a', null],
      [2, BO, 'b', 30],
    ],
    [
      [1, ANA, 'a', null],
      [2, BO, 'B', 30],
    ],
    [[2, BO, 'B', 30]],
    [['B', 2]],
    [[2, BO, 'B', 30]],
  ],
};

/** Reads every version of `format-1-history`, and writes on top of them. */
export async function expectWholeHistory(agent) {
  for (const [name, versions] of Object.entries(HISTORY)) {
    for (const [index, rows] of versions.entries())
      expect(await agent.rows(`FROM "${name}@${index + 1}"`)).toEqual(rows);
  }
  await agent.call('restore_dataset', { name: 'gone' });
  expect(await agent.rows('FROM gone')).toEqual([['back']]);
  expect((await agent.call('inspect_dataset', { name: 'total' })).lineage.parent_versions).toEqual({ log: 9 });
  const { calls } = await agent.call('read_audit', { limit: 1000 });
  expect(calls.filter(({ tool }) => tool === 'remember_dataset')).toHaveLength(13);

  await agent.remember('people', [{ id: 2, age: 31 }], { mode: 'upsert', key: ['id'] });
  expect(await agent.rows('FROM people')).toEqual([[2, BO, 'B', 31]]);
  // Its first column has the id that `id` has in the other versions.
  await agent.call('restore_dataset', { name: 'people', version: 5 });
  await agent.remember('people', [{ id: 3, age: 40 }], { mode: 'append' });
  expect(await agent.rows('FROM people')).toEqual([
    ['B', 2, null],
    [null, 3, 40],
  ]);
  await agent.call('update_dataset', { name: 'log', delete_where: 'batch > 0' });
  await agent.call('refresh_dataset', { name: 'total' });
  expect(await agent.rows('FROM total')).toEqual([[6]]);
}
