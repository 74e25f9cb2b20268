import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCommand, startCistern } from '../support/server.ts';

const RUNAWAY = 'SELECT count(*) FROM t, range(10000000) a(x), range(10000000) b(y) WHERE x + y + n = -1';
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

async function open(settings) {
  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  const files = async (pattern) => {
    const entries = await readdir(server.dataDir, { recursive: true, withFileTypes: true });
    const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
    return paths.filter((path) => pattern.test(path));
  };
  return { server, agent: await server.agent(), files };
}

test('the sweep leaves what a running query reads, and takes it afterwards', async () => {
  const { agent, files } = await open({
    CISTERN_RETENTION_DAYS: '0',
    CISTERN_UPKEEP_SECONDS: '0.05',
    CISTERN_JOB_AFTER_SECONDS: '3',
  });
  await agent.remember('t', [{ n: 1 }]);
  const [read] = await files(/\.parquet$/);
  const { job_id } = await agent.call('query_memory', { sql: RUNAWAY });
  await agent.remember('t', [{ n: 2 }], { mode: 'replace' });
  expect(await agent.failure('restore_dataset', { name: 't' })).toMatchObject({ code: 'not_found' });
  await agent.call('check_job', { job_id });
  expect(await files(/\.parquet$/)).toContain(read);
  await agent.call('check_job', { job_id, cancel: true });
  await eventually(async () => expect(await files(/\.parquet$/)).not.toContain(read));
  expect(await agent.rows('FROM t')).toEqual([[2]]);
});

test('cistern gc compacts and expires beside a server', async () => {
  const { server, agent, files } = await open({ CISTERN_RETENTION_DAYS: '0' });
  for (const n of [1, 2, 3, 4]) await agent.remember('t', [{ n }], { mode: 'append' });
  await agent.call('derive_dataset', { new_name: 'child', sql: 'FROM t' });
  const { stdout } = await runCommand(server.env, ['gc', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ compacted_files: 4, expired_versions: 3, waiting_files: 0, failures: [] });
  expect(await files(/\.parquet$/)).toHaveLength(2);
  expect((await agent.call('list_memory')).datasets).toMatchObject([{ name: 'child', stale: false }, { row_count: 4 }]);
  expect(await agent.rows('FROM "t@4"')).toEqual([[1], [2], [3], [4]]);
});

test('a scratch dataset ends by itself, and frees its name', async () => {
  const { agent } = await open({ CISTERN_SCRATCH_HOURS: '0.0003' });
  await agent.remember('scratch.t', [{ n: 1 }]);
  await eventually(async () => expect((await agent.call('list_memory')).datasets).toEqual([]));
  expect(await agent.failure('restore_dataset', { name: 'scratch.t' })).toMatchObject({ code: 'not_found' });
  expect(await agent.remember('t', [{ n: 2 }], { target: 'scratch' })).toMatchObject({ version: 1 });
});

test('a purge leaves no byte of any version in the data folder', async () => {
  const { agent, files } = await open({});
  const holding = async () => {
    const contents = await Promise.all((await files(/./)).map(async (path) => [path, await readFile(path)]));
    return contents.filter(([, bytes]) => bytes.includes('Zq7xSecret')).map(([path]) => path);
  };
  await agent.remember('t', [{ word: 'Zq7xSecret' }]);
  await agent.call('recall_dataset', { name: 't', mode: 'stats' });
  await agent.call('export_dataset', { sql: 'FROM t', fmt: 'csv' });
  await agent.call('forget_dataset', { name: 't' });
  await agent.remember('t', [{ word: 'other' }]);
  expect(await holding()).not.toEqual([]);
  await agent.call('forget_dataset', { name: 't', purge: true });
  expect(await holding()).toEqual([]);
});

test('a job whose server died has failed, and a waiting client hears of progress', async () => {
  const { server, agent } = await open({ CISTERN_JOB_AFTER_SECONDS: '3' });
  await agent.remember('t', [{ n: 1 }]);
  const beats = [];
  const { job_id } = await agent.call('query_memory', { sql: RUNAWAY }, { onprogress: (beat) => beats.push(beat) });
  expect(beats[0]).toMatchObject({ progress: 1, message: expect.stringContaining('Working') });
  await server.restart({ signal: 'SIGKILL' });
  const job = await (await server.agent(agent.tenant)).call('check_job', { job_id });
  expect(job).toMatchObject({ status: 'failed', error: { code: 'unavailable' } });
});
