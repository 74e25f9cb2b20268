import { cp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { runCommand, startCistern } from '../support/server.ts';
import { temporaryFolder } from '../support/workspace.ts';

async function open(dataDir) {
  const server = await startCistern({ CISTERN_DATA_DIR: dataDir });
  onTestFinished(() => server.close());
  return { server, agent: await server.agent('acme') };
}

/** A data folder with history and lineage, whose server has stopped, and an unused path beside it. */
async function usedFolder(signal = 'SIGTERM') {
  const parent = await temporaryFolder();
  onTestFinished(() => rm(parent, { recursive: true, force: true }));
  const folder = join(parent, 'first');
  const { server, agent } = await open(folder);
  await agent.remember('a', [{ n: 1 }], { tags: ['kept'] });
  await agent.remember('a', [{ n: 2 }], { mode: 'append' });
  await agent.call('derive_dataset', { new_name: 'b', sql: 'select n * 10 as n from a' });
  const dataset = await agent.call('inspect_dataset', { name: 'a' });
  await server.stop(signal);
  return { folder, dataset, elsewhere: join(parent, "it's [100%] é") };
}

function inRegistry(folder, work) {
  const registry = new Database(join(folder, 'registry.sqlite'));
  try {
    return work(registry);
  } finally {
    registry.close();
  }
}

test.each(['SIGTERM', 'SIGKILL'])('a folder that is moved after a %s opens whole', async (signal) => {
  const { folder, dataset, elsewhere } = await usedFolder(signal);
  await rename(folder, elsewhere);
  const { agent } = await open(elsewhere);
  expect(await agent.call('inspect_dataset', { name: 'a' })).toEqual(dataset);
  expect(await agent.rows('select n from "a@1" union all select n from b order by n')).toEqual([[1], [10], [20]]);
  await agent.remember('a', [{ n: 3 }], { mode: 'append' });
  expect(`${(await agent.download({ name: 'a', fmt: 'csv' })).bytes}`).toMatch(/^n\s+1\s+2\s+3\s+$/);
});

test('the Iceberg catalog of a moved folder leads to its new place', async () => {
  const { folder, elsewhere } = await usedFolder();
  await rename(folder, elsewhere);
  await (await open(elsewhere)).server.stop();
  const tables = inRegistry(elsewhere, (registry) => registry.prepare('select * from iceberg_tables').all());
  expect(tables).toHaveLength(2);
  for (const { metadata_location: location } of tables) {
    expect(location).toContain(elsewhere);
    expect(await readFile(location.replace('file://', ''), 'utf8')).not.toContain(folder);
  }
});

test('a copy and its original go their own ways', async () => {
  const { folder, elsewhere } = await usedFolder();
  await cp(folder, elsewhere, { recursive: true });
  const [{ agent: original }, { agent: copy }] = await Promise.all([open(folder), open(elsewhere)]);
  await copy.call('forget_dataset', { name: 'a', purge: true });
  await original.call('forget_dataset', { name: 'b', purge: true });
  expect(await original.rows('select n from a order by n')).toEqual([[1], [2]]);
  expect(await copy.rows('select n from b order by n')).toEqual([[10], [20]]);
});

test('a newer format is refused by name, and left as it is', async () => {
  const { folder } = await usedFolder();
  const meta = () => inRegistry(folder, (registry) => registry.prepare('select * from meta').all());
  inRegistry(folder, (registry) => registry.exec("update meta set value = '999' where name = 'format_version'"));
  const before = meta();
  await expect(startCistern({ CISTERN_DATA_DIR: folder })).rejects.toThrow(/format.* 999/);
  expect(meta()).toEqual(before);
});

test('reference tables follow a moved folder, flat or nested', async () => {
  const { folder, elsewhere } = await usedFolder();
  const { server, agent: writer } = await open(folder);
  for (const [name, sql] of Object.entries({ flat: 'select 1 as a', nested: 'select [{x: 1}] as a, 2 as b' })) {
    const file = join(folder, 'exported.parquet');
    await writeFile(file, (await writer.download({ sql })).bytes);
    await runCommand(server.env, ['reference', 'load', `ref_t.${name}`, file]);
  }
  await server.stop();
  await rename(folder, elsewhere);
  const { agent } = await open(elsewhere);
  expect(await agent.rows('select * from ref_t.flat, ref_t.nested')).toEqual([[1, [{ x: 1 }], 2]]);
});
