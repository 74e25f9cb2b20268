import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { hideSecrets } from '../../src/operator/doctor/secrets.ts';
import { FORMAT_VERSION } from '../../src/registry/migrate.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { doctor } from '../support/doctor.ts';
import { environment, startCistern } from '../support/server.ts';
import { cistern, newFolder } from './processes.ts';

test('a new install passes, and nothing is created', async () => {
  const parent = await newFolder();
  const { status, stdout } = await cistern(join(parent, 'not', 'yet'), ['doctor']);
  expect(stdout).toMatch(/^(ok +\w.*\n){7}$/);
  expect(status).toBe(0);
  expect(await readdir(parent)).toEqual([]);
});

test('beside a running server it leaves no trace, and then finds a foreign store and a newer format', async () => {
  const server = await startCistern();
  onTestFinished(() => server.close());
  const agent = await server.agent();
  await agent.remember('t', [{ n: 1 }]);
  const listing = () => Promise.all(['', 'store'].map((name) => readdir(join(server.dataDir, name))));
  const before = await listing();
  const { status, checks } = await doctor(server.env);
  expect(status).toBe(0);
  expect(checks.registry.message).toContain(`format version ${FORMAT_VERSION}`);
  expect(checks.marker.message).toContain('belongs to this registry');
  expect(await listing()).toEqual(before);
  await agent.remember('t', [{ n: 2 }], { mode: 'append' });
  expect(await agent.rows('select count(*) from t')).toEqual([[2]]);
  await server.stop();

  await writeFile(join(server.dataDir, 'store', 'cistern.json'), '{"install_id": "other"}');
  expect(await doctor(server.env)).toMatchObject({ status: 1, failed: ['marker'] });

  const database = new Database(join(server.dataDir, 'registry.sqlite'));
  database.exec(`UPDATE meta SET value = '999' WHERE name = 'format_version'`);
  database.close();
  expect((await doctor(server.env)).checks).toMatchObject({
    registry: { status: 'failed', hint: expect.stringContaining('Upgrade') },
    marker: { status: 'skipped' },
  });
});

test('one failure does not hide the next, and each says what to fix', async () => {
  const file = join(await newFolder(), 'file');
  await writeFile(file, '');
  const { status, stdout } = await cistern(file, ['doctor', '--auth', 'proxy']);
  expect(status).toBe(1);
  expect(stdout).toMatch(/^failed +settings .*CISTERN_PROXY_SECRET.*\n +hint: /m);
  expect(stdout).toMatch(/^failed +data folder .*\n +hint: .*CISTERN_DATA_DIR/m);
  expect(stdout).toMatch(/^ok +worker/m);
});

test('a damaged registry is not taken for an empty one', async () => {
  const folder = await newFolder();
  await writeFile(join(folder, 'registry.sqlite'), 'no database '.repeat(100));
  expect(await doctor(environment(folder))).toMatchObject({ status: 1, failed: ['registry'] });
});

test('an invalid secret is reported, and not printed', async () => {
  const report = await doctor(environment(await newFolder(), { CISTERN_PROXY_SECRET: 'hunter2' }));
  expect(report).toMatchObject({ status: 1, failed: ['settings'] });
  expect(report.output).not.toContain('hunter2');
});

test('secrets that a service quotes are hidden', () => {
  const [registryUrl, signingKey] = ['postgres://me:p%40ss@db/lake', 'k'.repeat(32)];
  const settings = loadSettings({ registryUrl, signingKey }, {});
  expect(hideSecrets(`${registryUrl}, p%40ss, p@ss, ${signingKey}`, settings)).toBe('***, ***, ***, ***');
});
