import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { restoreBackup } from '../../dist/src/operator/backup/restore.js';
import { loadSettings } from '../../dist/src/settings/settings.js';
import { commandJson } from '../support/backup.ts';
import { environment, runCommand, startCistern } from '../support/server.ts';
import { temporaryFolder } from '../support/workspace.ts';

const root = await temporaryFolder();
const place = join(root, 'backups');
let backupId = '';

beforeAll(async () => {
  const server = await startCistern();
  const agent = await server.agent('acme');
  for (const name of ['first', 'second']) await agent.remember(name, [{ name }]);
  backupId = (await commandJson(server.env, ['backup', '--to', place])).id;
  await server.close();
});
afterAll(() => rm(root, { recursive: true, force: true }));

/** Breaks off when it comes to the dataset `stopAt`. */
function restore(name, stopAt?) {
  const stop = new AbortController();
  const progress = { start() {}, advance: (_, label) => label === `acme/${stopAt}` && stop.abort(new Error('Stop.')) };
  const settings = loadSettings({ dataDir: join(root, name), backupUrl: place }, {});
  return restoreBackup(settings, undefined, progress, stop.signal);
}

async function serve(name, work) {
  const server = await startCistern({ CISTERN_DATA_DIR: join(root, name) });
  onTestFinished(() => server.close());
  await work(await server.agent('acme'));
  await server.stop();
}

const purge = (agent, name) => agent.call('forget_dataset', { name, purge: true });

test('a restore that is resumed, or repeated, does not bring back what was purged in between', async () => {
  await expect(restore('purged', 'second')).rejects.toThrow();
  await serve('purged', (agent) => purge(agent, 'first'));
  expect(await restore('purged')).toMatchObject({ datasets: 1, warnings: [expect.stringContaining('"acme/first"')] });
  await serve('purged', async (agent) => {
    expect((await agent.call('list_memory')).datasets).toMatchObject([{ name: 'second' }]);
    expect(JSON.stringify(await purge(agent, 'second'))).toContain(backupId);
  });
  await expect(restore('purged')).rejects.toThrow('has been filled before');
});

test('a restore is not resumed once a user has been erased, whose rows may be yet to come', async () => {
  await expect(restore('erased', 'second')).rejects.toThrow();
  await serve('erased', (agent) => agent.call('forget_memory', { user_id: 'ann' }));
  await expect(restore('erased')).rejects.toThrow('forget_memory was called here');
});

test('a file in the place of the backup folder is a clear error', async () => {
  const file = join(root, 'plain');
  await writeFile(file, '');
  await restore('source');
  for (const args of [
    ['backup', '--to', file],
    ['backup', '--list', '--to', join(file, 'below')],
    ['restore', '--from', file],
  ]) {
    const { status, stderr } = await runCommand(environment(join(root, 'source')), args);
    expect([status, stderr]).toEqual([1, expect.stringContaining('a file stands where a folder must be')]);
  }
});
