/** On a small tmpfs that is really full. Mounting needs root: without it, run the suite under `unshare -rm`. */
import { execFileSync } from 'node:child_process';
import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ask } from '../../src/clickhouse/condition.ts';
import { EmbeddedDriver } from '../../src/clickhouse/embedded/driver.ts';
import { settleTables } from '../../src/clickhouse/table-settings.ts';
import { type Agent, inline } from '../support/agent.ts';
import { doctor } from '../support/doctor.ts';
import { runCommand, startCistern } from '../support/server.ts';
import { temporaryFolder } from '../support/workspace.ts';

const MB = 2 ** 20;
const FULL = { code: 'unavailable', message: expect.stringContaining('disk is full') };
const noise = (rows) => `SELECT hash(range)::double AS n FROM range(${rows})`;

let disk = '';
let server: Awaited<ReturnType<typeof startCistern>>;
let agent: Agent;

const freeBytes = () => statfsSync(disk).bavail * statfsSync(disk).bsize;
const get = async (path) => {
  const response = await fetch(server.url + path);
  return { code: response.status, ...(await response.json()) };
};

function fill(leftBytes = 0) {
  try {
    appendFileSync(join(disk, 'filler'), Buffer.alloc(Math.max(0, freeBytes() - leftBytes)));
  } catch (error) {
    // The server took some of the room meanwhile.
    if (error.code !== 'ENOSPC') throw error;
  }
}

function empty() {
  rmSync(join(disk, 'filler'), { force: true });
}

async function expectAcknowledged() {
  expect(await agent.rows('SELECT n FROM kept')).toEqual([[1]]);
  expect(await agent.rows("SELECT body FROM warm.records WHERE user_id = 'ada'")).toEqual([['Likes tea']]);
  expect(await agent.call('search_events', { domain: 'sre' })).toMatchObject({ rows_preview: [{ message: 'up' }] });
}

beforeAll(async () => {
  disk = await temporaryFolder();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=64m', 'tmpfs', disk]);
  server = await startCistern({ CISTERN_DATA_DIR: join(disk, 'data') });
  agent = await server.agent();
  await agent.remember('kept', [{ n: 1 }]);
  await agent.call('add_memory', { user_id: 'ada', content: 'Likes tea' });
  await agent.call('load_tier', { domain: 'sre', into: 'events', rows: [{ message: 'up' }] });
});

afterEach(empty);

afterAll(async () => {
  await server?.close();
  execFileSync('umount', ['--lazy', disk]);
  rmSync(disk, { recursive: true });
});

test('every write says that the disk is full, reads go on, and so does a restart', async () => {
  const { presigned_url: link } = await agent.call('start_large_upload', { name: 'u' });
  const { stream_url: stream } = await agent.call('open_ingest_stream', { name: 's' });
  const keyed = { name: 'once', source: inline([{ n: 1 }]), idempotency_key: 'once' };
  const first = await agent.call('remember_dataset', keyed);
  fill();
  for (const [tool, args] of [
    ['remember_dataset', { name: 'kept', source: inline([{ n: 2 }]), mode: 'append' }],
    ['derive_dataset', { new_name: 'd', sql: 'SELECT 1 AS n' }],
    ['update_dataset', { name: 'kept', delete_where: 'n = 1' }],
    ['export_dataset', { name: 'kept' }],
    ['start_large_upload', { name: 'u' }],
    ['open_ingest_stream', { name: 's' }],
    ['load_tier', { domain: 'sre', into: 'events', rows: [{ message: 'down' }] }],
    ['create_case', { domain: 'sre', title: 'Down' }],
    ['add_messages', { user_id: 'ada', session_id: '1', messages: [{ role: 'user', content: 'Hello' }] }],
    ['add_memory', { user_id: 'ada', content: 'Likes coffee' }],
    ['forget_memory', { user_id: 'ada' }],
  ]) {
    expect(await agent.failure(tool, args), tool).toMatchObject(FULL);
  }
  for (const url of [link, stream]) {
    const response = await fetch(url, { method: 'PUT', body: tableToIPC(tableFromArrays({ n: [1] })) });
    expect(await response.json()).toMatchObject(FULL);
  }
  expect(await agent.call('remember_dataset', keyed)).toEqual(first);
  await expectAcknowledged();

  expect(await get('/ready')).toMatchObject({ code: 503, checks: { store: false }, causes: { store: FULL.message } });
  expect(await get('/api/cluster')).toMatchObject({ store: { up: false, cause: FULL.message } });
  expect(await (await fetch(`${server.url}/metrics`)).text()).toMatch(/^cistern_disk_full 1$/m);
  expect((await doctor(server.env)).checks['data folder']).toMatchObject({
    status: 'failed',
    message: expect.stringContaining('is full'),
  });

  for (const signal of ['SIGKILL', 'SIGTERM']) {
    await server.stop(signal);
    fill();
    await server.restart();
    await expectAcknowledged();
    expect(await (await server.agent()).call('list_memory')).toMatchObject({ datasets: [] });
  }

  empty();
  expect(await get('/ready')).toMatchObject({ code: 200, status: 'ok' });
  await agent.call('add_memory', { user_id: 'bob', content: 'Likes milk' });
  expect(await agent.call('forget_memory', { user_id: 'bob' })).toMatchObject({ erased: { records: 1 } });
});

test('a purge frees room, even if whatever filled the disk goes on writing', async () => {
  await agent.call('derive_dataset', { new_name: 'big', sql: noise(1e6) });
  for (let round = 0; round < 5; round += 1) {
    fill();
    expect(await agent.failure('derive_dataset', { new_name: 'd', sql: 'SELECT 1 AS n' })).toMatchObject(FULL);
    await expectAcknowledged();
  }
  fill();
  await agent.call('forget_dataset', { name: 'big', purge: true });
  expect(freeBytes()).toBeGreaterThan(4 * MB);
  await agent.remember('after_purge', [{ n: 1 }]);
});

test('gc frees room with the server stopped', async () => {
  await agent.call('derive_dataset', { new_name: 'old', sql: noise(1e6) });
  await agent.call('forget_dataset', { name: 'old' });
  await server.stop();
  fill();
  const { status, stderr } = await runCommand({ ...server.env, CISTERN_RETENTION_DAYS: '0' }, ['gc']);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(freeBytes()).toBeGreaterThan(4 * MB);
  await server.restart();
  await agent.remember('after_gc', [{ n: 1 }]);
});

test('a write that fills the disk itself gives the room back', async () => {
  fill(6 * MB);
  expect(await agent.failure('derive_dataset', { new_name: 'huge', sql: noise(3e6) })).toMatchObject(FULL);
  const { presigned_url: link } = await agent.call('start_large_upload', { name: 'u' });
  expect(await (await fetch(link, { method: 'PUT', body: Buffer.alloc(12 * MB) })).json()).toMatchObject(FULL);
  await agent.remember('small', [{ n: 1 }]);
});

test('a load that runs out of room says that a part is stored, and an erasure without room fails at once', async () => {
  const load = {
    domain: 'bulk',
    into: 'entities',
    sql: 'SELECT range::text AS id, sha256(range::text) || sha256((-range)::text) AS note FROM range(60000)',
  };
  await agent.call('load_tier', load);
  fill(1280 * 1024);
  expect(await agent.failure('forget_memory', { domain: 'bulk', id: '1' })).toMatchObject(FULL);
  expect(await agent.rows("SELECT id FROM graph.entities WHERE id = '1'")).toEqual([['1']]);
  empty();
  await agent.call('forget_memory', { domain: 'bulk' });

  await agent.call('derive_dataset', { new_name: 'source', sql: 'SELECT range::text AS id FROM range(200000)' });
  // The query's rows take 11 MB until the load ends.
  fill(15 * MB);
  const error = await agent.failure('load_tier', { ...load, sql: 'SELECT id, md5(id) AS note FROM source' });
  empty();
  expect(await agent.rows('SELECT count(*) > 0 FROM graph.entities')).toEqual([[true]]);
  expect(error).toMatchObject({ code: 'outcome_unknown', message: expect.stringMatching(/disk is full.+were made/) });
  await expectAcknowledged();
});

test('a disk that fills while the embedded engine rewrites a part loses no row, and yields no cut-off file', async () => {
  const folder = join(disk, 'alone');
  let clickhouse = await EmbeddedDriver.open(folder);
  onTestFinished(() => clickhouse.close());
  const statement = (sql, settings = {}) => ({ id: 'test', sql, settings });
  await clickhouse.run(
    statement('CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY tuple() SETTINGS old_parts_lifetime = 1'),
  );
  await settleTables(clickhouse, true);
  await clickhouse.run(statement('INSERT INTO t SELECT rand64() FROM numbers(300000)'));
  const sum = await ask(clickhouse, 'SELECT sum(n) FROM t');
  // By default the embedded engine answers only once the rewrite is done.
  await clickhouse.run(
    statement('ALTER TABLE t UPDATE n = n + sleepEachRow(0.00001) WHERE n > 0', { mutations_sync: 0 }),
  );
  await expect.poll(() => ask(clickhouse, 'SELECT count() FROM system.merges'), { timeout: 60_000 }).toBe('1');
  fill();
  await expect.poll(() => clickhouse.usable, { timeout: 60_000 }).toBe(false);

  empty();
  clickhouse = await EmbeddedDriver.open(folder);
  expect(await ask(clickhouse, 'SELECT sum(n) FROM t')).toBe(sum);
  expect(await ask(clickhouse, 'SELECT count() FROM system.detached_parts')).toBe('0');
  fill(64 * 1024);
  await expect(clickhouse.toFile(statement('SELECT * FROM t'), 'JSONEachRow', join(disk, 'rows'))).rejects.toThrow(
    'No space',
  );
});
