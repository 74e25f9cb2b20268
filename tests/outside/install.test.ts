import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test, vi } from 'vitest';
import { findOwner } from '../../src/folder/ownership.ts';
import { finish, newFolder, start, stdioClient, whenServing } from '../cli/processes.ts';
import { environment } from '../support/server.ts';

vi.setConfig({ testTimeout: 600_000 });

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
/** An install from here takes the committed HEAD, not the working tree. */
const GIT_URL = `git+${pathToFileURL(CHECKOUT)}`;
const REGIONS_CSV = 'region_id,region\n0,North\n1,South\n';

/** Without what `npm run` adds, so that nothing is found in the checkout by accident. */
function outsideEnvironment(dataDir) {
  const env = environment(dataDir);
  const path = env.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
  const kept = Object.entries(env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name));
  return { ...Object.fromEntries(kept), PATH: path.join(':') };
}

async function run(cwd, ...command) {
  const { stdout, stderr, status } = await finish(start(command, { cwd, env: outsideEnvironment(cwd) }));
  if (status !== 0) throw new Error(`${command.join(' ')}\n${stdout}${stderr}`);
  return stdout;
}

async function installInProject(source) {
  const project = await newFolder();
  await writeFile(join(project, 'package.json'), '{"private": true}');
  await run(project, 'npm', 'install', '--no-audit', source);
  await run(project, 'node', '--input-type=module', '--eval', "import { startServer } from 'cistern'");
  return [join(project, 'node_modules', '.bin', 'cistern')];
}

async function ordersParquet() {
  const file = join(await newFolder(), 'orders.parquet');
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  await connection.run(`copy (select range % 2 as region_id, range as amount from range(100000)) to '${file}'`);
  connection.closeSync();
  instance.closeSync();
  return readFile(file);
}

async function expectMainJob(program) {
  const dataDir = await newFolder();
  const before = await stdioClient(dataDir, { program });
  for (const [name, body] of Object.entries({ orders: await ordersParquet(), regions: REGIONS_CSV })) {
    const { presigned_url, upload_handle } = await before.call('start_large_upload', { name });
    expect((await fetch(presigned_url, { method: 'PUT', body })).ok).toBe(true);
    await before.call('remember_dataset', { name, source: { kind: 'upload_handle', handle: upload_handle } });
  }
  const sql = 'select region, sum(amount) as total from orders join regions using (region_id) group by region';
  await before.call('derive_dataset', { new_name: 'totals', sql });
  await before.client.close();
  await expect.poll(() => findOwner(dataDir), { timeout: 60_000 }).toBeUndefined();

  const after = await stdioClient(dataDir, { program, kind: 'SDK 1.x' });
  const { presigned_url } = await after.call('export_dataset', { sql: 'from totals order by region', fmt: 'csv' });
  const lines = (await (await fetch(presigned_url)).text()).trim().split(/\r?\n/);
  expect(lines).toEqual(['region,total', 'North,2499950000', 'South,2500000000']);
}

test('a packed tarball does the main job', async () => {
  const folder = await newFolder();
  const tarball = (await run(CHECKOUT, 'npm', 'pack', '--silent', '--pack-destination', folder)).trim();
  await expectMainJob(await installInProject(join(folder, tarball)));
});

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
