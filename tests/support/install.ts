import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from 'vitest';
import { findOwner } from '../../src/folder/ownership.ts';
import { finish, newFolder, start, stdioClient } from '../cli/processes.ts';
import { environment } from './server.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
/** An install from here takes the committed HEAD, not the working tree. */
export const GIT_URL = `git+${pathToFileURL(CHECKOUT)}`;
const REGIONS_CSV = 'region_id,region\n0,North\n1,South\n';
// The log level is among them: under `npm run -s` it would silence the errors that tests read.
const SET_BY_NPM_RUN = /^npm_(package|lifecycle|config_(loglevel|(local_)?prefix))/;

/** Without what `npm run` adds, so that nothing is found in the checkout by accident. */
export function outsideEnvironment(dataDir) {
  const env = environment(dataDir);
  const path = env.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
  const kept = Object.entries(env).filter(([name]) => !SET_BY_NPM_RUN.test(name));
  return { ...Object.fromEntries(kept), PATH: path.join(':') };
}

export async function run(cwd, ...command) {
  const { stdout, stderr, status } = await finish(start(command, { cwd, env: outsideEnvironment(cwd) }));
  if (status !== 0) throw new Error(`${command.join(' ')}\n${stdout}${stderr}`);
  return stdout;
}

export async function installInProject(source) {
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

export async function expectMainJob(program) {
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
