import { existsSync } from 'node:fs';
import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sha256 } from '../../dist/src/common/ids.js';
import { backUpAsGuest } from '../../dist/src/operator/backup/command.js';
import { restoreBackup } from '../../dist/src/operator/backup/restore.js';
import { loadSettings } from '../../dist/src/settings/settings.js';
import { newFolder } from '../cli/processes.ts';
import { commandJson, fill, picture } from '../support/backup.ts';
import { startCistern } from '../support/server.ts';
import { temporaryFolder } from '../support/workspace.ts';

// The tests follow one install, from its first backup to its loss and its return.
const TOKEN = 'the-operators-own-token';
const QUIET = { start() {}, advance() {} };
const NEVER = new AbortController().signal;
const root = await temporaryFolder();
const place = join(root, 'backups');
let [server, before] = [];

beforeAll(async () => {
  server = await startCistern({ CISTERN_BACKUP_URL: place, CISTERN_BACKUP_KEEP: '2', CISTERN_OPERATOR_TOKEN: TOKEN });
  await fill(server);
  before = await picture(server);
});

afterAll(async () => {
  await server?.close();
  await rm(root, { recursive: true, force: true });
});

const request = (method, token = TOKEN) =>
  fetch(`${server.url}/api/backups`, { method, headers: { authorization: `Bearer ${token}` } });
const api = async (method) => (await request(method)).json();
const settingsFor = (dataDir, backupUrl) => loadSettings({ dataDir, backupUrl }, {});
const objectPath = (folder, { install_id }, blob) => join(folder, 'objects', install_id, `${blob.sha256}.gz`);

async function indexOf(folder, manifest) {
  const lines = String(gunzipSync(await readFile(objectPath(folder, manifest, manifest.index))));
  return JSON.parse(`[${lines.trim().replaceAll('\n', ',')}]`);
}

test('only the operator takes or lists backups, and a handover needs its folder', async () => {
  for (const method of ['GET', 'POST']) expect((await request(method, 'another-token-entirely')).status).toBe(403);
  const body = JSON.stringify({ folder: 'a'.repeat(24), tenant_id: 'b'.repeat(24), table: 'events' });
  const headers = { 'content-type': 'application/json' };
  expect((await fetch(`${server.url}/handover`, { method: 'POST', headers, body })).status).toBe(404);
  expect(await api('GET')).toEqual({ backups: [] });
});

test('a later backup copies only new files, and pruning leaves just what the kept ones need', async () => {
  const agent = await server.agent('passing');
  await agent.remember('secret', [{ secret: 1 }]);
  const first = await api('POST');
  await agent.call('forget_dataset', { name: 'secret', purge: true });
  await agent.remember('fresh', [{ fresh: 1 }]);
  const second = await api('POST');
  const [old, now] = [await indexOf(place, first), await indexOf(place, second)];
  const added = now.filter((entry) => !old.some((other) => other.sha256 === entry.sha256));
  expect(added.filter(({ kind }) => kind !== 'rows')).toMatchObject([{ kind: 'file' }]);
  expect(second.new_objects).toBe(added.length + 1);

  const third = await api('POST');
  expect(third.pruned).toEqual([first.id]);
  expect((await api('GET')).backups.map(({ id }) => id)).toEqual([third.id, second.id]);
  const needed = [second.index, third.index, ...now, ...(await indexOf(place, third))];
  const held = await readdir(join(place, 'objects', third.install_id));
  expect(new Set(held)).toEqual(new Set(needed.map((blob) => `${blob.sha256}.gz`)));
});

test('the next backup stores again a file that was cut', async () => {
  const [manifest] = (await api('GET')).backups;
  const path = objectPath(place, manifest, (await indexOf(place, manifest))[0]);
  const whole = await readFile(path);
  await writeFile(path, whole.subarray(0, 20));
  await api('POST');
  expect(await readFile(path)).toEqual(whole);
});

test('a backup starts again when a purge takes its file, and no second one runs meanwhile', async () => {
  const agent = await server.agent('passing');
  await agent.remember('doomed', [{ doomed: 1 }]);
  const { captureFiles } = await import('../../dist/src/operator/backup/files.js');
  const { takeTurn } = await import('../../dist/src/operator/backup/turn.js');
  const { operate } = await import('../../dist/src/operator/open.js');
  const { rows } = await operate(settingsFor(server.dataDir, place), NEVER, async (services, call) => {
    expect(await takeTurn(services, call)).toBe(true);
    expect(await api('POST')).toMatchObject({ code: 'conflict' });
    let purge: Promise<unknown>;
    const blobs = {
      holds: () => true,
      putFile: async (path) => ({ size_bytes: (await readFile(path)).length }),
      async withSpare(work) {
        purge ??= agent.call('forget_dataset', { name: 'doomed', purge: true });
        await purge;
        return work('');
      },
    };
    return captureFiles(services, blobs, [], QUIET, NEVER);
  });
  const names = rows.datasets.map(({ name }) => name);
  expect(names).toContain('fresh');
  expect(names).not.toContain('doomed');
});

test.each([
  ['changed content', 'does not match its checksum', (object) => writeFile(object, gzipSync('other'))],
  ['a cut file', 'cannot be unpacked', async (object) => writeFile(object, (await readFile(object)).subarray(0, -9))],
  ['a missing file', 'is missing', (object) => rm(object)],
  [
    'an edited manifest',
    'does not match its checksum',
    async (_, path) => writeFile(path, String(await readFile(path)).replace('"datasets": ', '"datasets": 1')),
  ],
  [
    'a newer format',
    'has backup format 2',
    (_, path, original) => {
      const manifest = { ...original, formats: { backup: 2 } };
      return writeFile(path, JSON.stringify({ sha256: sha256(JSON.stringify(manifest)), manifest }));
    },
  ],
])('a backup with %s is refused before anything is touched', async (_, message, damage) => {
  const folder = await newFolder();
  const [copy, dataDir] = [join(folder, 'copy'), join(folder, 'data')];
  await cp(place, copy, { recursive: true });
  const [manifest] = (await api('GET')).backups;
  const last = (await indexOf(copy, manifest)).at(-1);
  await damage(objectPath(copy, manifest, last), join(copy, 'snapshots', `${manifest.id}.json`), manifest);
  await expect(restoreBackup(settingsFor(dataDir, copy), undefined, QUIET, NEVER)).rejects.toThrow(message);
  expect(existsSync(dataDir)).toBe(false);
});

test('the command takes a whole backup during writes, beside the server and without its token', async () => {
  const agent = await server.agent('busy');
  await agent.remember('counts', [{ n: 1 }]);
  let [written, writing] = [1, true];
  const writes = (async () => {
    for (; writing; written += 1) await agent.remember('counts', [{ n: written + 1 }], { mode: 'append' });
  })();
  const env = { ...server.env, CISTERN_OPERATOR_TOKEN: '' };
  const backup = await commandJson(env, ['backup', '--to', join(root, 'elsewhere')]).finally(() => {
    writing = false;
  });
  await writes;
  expect(written).toBeGreaterThan(1);
  expect(backup).toMatchObject({ tier_tables: 4, reference_tables: 1, warnings: [] });
});

test('with no server the command reads the tiers itself, and a restore refuses an install with data', async () => {
  await server.stop();
  const settings = settingsFor(server.dataDir, place);
  expect(await backUpAsGuest(settings, QUIET, NEVER)).toMatchObject({ tier_tables: 4, warnings: [] });
  await expect(restoreBackup(settings, undefined, QUIET, NEVER)).rejects.toThrow('holds data');
});

test('after everything is deleted, a restore that is interrupted and run again brings it all back', async () => {
  const from = join(root, 'elsewhere');
  await server.close();
  const stop = new AbortController();
  const stopping = { start() {}, advance: (_, label) => label === 'other/orders' && stop.abort(new Error('Stopped.')) };
  const settings = settingsFor(join(root, 'data'), from);
  await expect(restoreBackup(settings, undefined, stopping, stop.signal)).rejects.toThrow('Stopped.');
  const env = { ...server.env, CISTERN_DATA_DIR: settings.dataDir };
  const report = await commandJson(env, ['restore', '--from', from]);
  expect(report).toMatchObject({ already_copied: 5, reference_tables: 1, warnings: [] });

  server = await startCistern({ ...env, CISTERN_BACKUP_URL: join(root, 'scheduled'), CISTERN_BACKUP_HOURS: '0.0003' });
  expect(await picture(server)).toEqual(before);
  const agent = await server.agent('busy');
  const [[count, last]] = await agent.rows('SELECT count(DISTINCT n), max(n) FROM counts');
  expect(last).toBe(count);
  expect(await agent.rows(`SELECT count(*) FROM "counts@${count}"`)).toEqual([[count]]);
});

test('a server with a schedule takes backups by itself', async () => {
  await expect.poll(async () => (await api('GET')).backups[0], { timeout: 30_000 }).toMatchObject({ tier_tables: 4 });
});
