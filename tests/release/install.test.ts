import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findOwner } from '../../src/folder/ownership.ts';
import { newFolder, start, whenServing } from '../cli/processes.ts';
import { CHECKOUT, expectMainJob, GIT_URL, installInProject, outsideEnvironment, run } from '../support/install.ts';

vi.setConfig({ testTimeout: 600_000 });

test('a project install from git does the main job', async () => {
  await expectMainJob(await installInProject(GIT_URL));
});

test('npx runs the command from git', async () => {
  const folder = await newFolder();
  const reply = await run(folder, 'npx', '--yes', GIT_URL, 'query', 'select 6 * 7', '--json');
  expect(JSON.parse(reply).rows).toEqual([[42]]);
});

test('a global install from git is refused with a command that works', async () => {
  const prefix = await newFolder();
  const refusal = await run(prefix, 'npm', 'install', '--global', '--prefix', prefix, GIT_URL).catch(String);
  const [advice] = /npm install -g "[^"]+"/.exec(refusal);
  await run(prefix, 'sh', '-c', `${advice} --prefix '${prefix}'`);
  await expectMainJob([join(prefix, 'bin', 'cistern')]);
});

test('npm start sets a fresh clone up, even for production, and passes a signal on', async () => {
  const [clone, dataDir] = [await newFolder(), await newFolder()];
  await run(clone, 'git', 'clone', '--quiet', CHECKOUT, '.');
  const env = { ...outsideEnvironment(dataDir), NODE_ENV: 'production' };
  const server = await whenServing(start(['npm', 'start'], { cwd: clone, env }));
  expect((await fetch(`${server.url}/ready`)).status).toBe(200);
  expect(await server.stop('SIGTERM')).toBe(0);
  expect(await findOwner(dataDir)).toBeUndefined();
  expect(await run(clone, 'git', 'status', '--porcelain')).toBe('');
});
