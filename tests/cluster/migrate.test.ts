import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { clickhouseUrl } from '../../scripts/services/settings.mjs';
import { start } from '../cli/processes.ts';
import { freshInstall, stack } from '../support/backend.ts';
import { upTo } from '../support/datasets.ts';
import { MAIN, runCommand, startCistern } from '../support/server.ts';
import { usual } from '../support/usual.ts';
import { wholeInstall } from '../support/whole-install.ts';

async function started(settings?) {
  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  return server;
}

function migrate(laptop, target) {
  return runCommand({ ...laptop.env, ...target }, ['migrate', '--json']);
}

async function fill(laptop) {
  const agent = await laptop.agent('acme');
  await agent.remember('orders', [{ id: 1, total: 1.5 }], { tags: ['sales'], idempotency_key: 'first' });
  await agent.remember('orders', [{ id: 2, total: 2.25, note: 'é' }], { mode: 'append' });
  await agent.call('derive_dataset', { new_name: 'sums', sql: 'SELECT sum(total) AS total FROM orders' });
  await agent.remember('orders', [{ id: 3, total: 9 }], { mode: 'replace' });
  await agent.remember('Größe', [{ a: 1 }]);
  await agent.call('forget_dataset', { name: 'Größe' });
  await agent.remember('Größe', [{ b: 2 }]);
  await (await laptop.agent('other')).remember('orders', [{ nested: { a: [1, 2] } }]);
  const file = join(laptop.dataDir, 'zips.csv');
  await writeFile(file, 'zip\n00501\n');
  await runCommand(laptop.env, ['reference', 'load', 'ref_geo.zips', file]);
}

async function picture(server) {
  const [agent, other] = [await server.agent('acme'), await server.agent('other')];
  const queries = ['orders', '"orders@1"', '"orders@2"', 'sums', 'Größe', 'ref_geo.zips'];
  return {
    listed: await agent.call('list_memory'),
    inspected: await Promise.all(['orders', 'sums'].map((name) => agent.call('inspect_dataset', { name }))),
    rows: await Promise.all(queries.map((table) => agent.rows(`SELECT * FROM ${table}`))),
    others: await other.rows('SELECT * FROM orders'),
    retried: await agent.remember('orders', [{ id: 1, total: 1.5 }], { tags: ['sales'], idempotency_key: 'first' }),
  };
}

test.each(usual(['postgres', 'mysql']))(
  'a folder moves to S3 and %s with its versions and lineage',
  async (registry) => {
    const [laptop, target] = [await started(), await freshInstall(registry)];
    await fill(laptop);
    const before = await picture(laptop);
    expect((await migrate(laptop, target)).stderr).toContain('is using the data folder');
    await laptop.stop();

    const moved = await migrate(laptop, target);
    expect(JSON.parse(moved.stdout)).toMatchObject({ tenants: 2, datasets: 5, reference_tables: 1, warnings: [] });
    expect(moved.stderr).toContain('100%');
    expect(await picture(await started(target))).toEqual(before);
    expect(JSON.parse((await migrate(laptop, target)).stdout)).toMatchObject({ datasets: 0, already_copied: 5 });
  },
);

test('a run that was killed is finished by the next, which also brings what changed since', async () => {
  const [laptop, target] = [await started(), await freshInstall('postgres')];
  const writer = await laptop.agent('acme');
  const names = upTo(30).map((number) => `t${number}`);
  for (const name of names) await writer.remember(name, [{ name }]);
  await laptop.stop();
  const agent = await (await started(target)).agent('acme');
  await agent.remember('native', [{ a: 1 }]);
  const count = async () => (await agent.call('list_memory')).datasets.length;

  const first = start([process.execPath, MAIN, 'migrate'], { env: { ...laptop.env, ...target } });
  await expect.poll(count, { interval: 5, timeout: 120_000 }).toBeGreaterThan(1);
  await first.stop('SIGKILL');
  await laptop.restart();
  await writer.remember('t1', [{ name: 'later' }], { mode: 'append' });
  await laptop.stop();

  expect((await migrate(laptop, target)).status).toBe(0);
  expect(await agent.rows('SELECT * FROM t1')).toEqual([['t1'], ['later']]);
  const all = names.map((name) => `SELECT * FROM ${name}`).join(' UNION ALL ');
  expect(await agent.rows(`SELECT count(DISTINCT name) FROM (${all})`)).toEqual([[31]]);
  expect(await count()).toBe(31);
});

test('a name that the target uses for other data stops the move before anything is copied', async () => {
  const [laptop, target] = [await started(), await freshInstall('postgres')];
  const [writer, agent] = [await laptop.agent('acme'), await (await started(target)).agent('acme')];
  await writer.remember('alone', [{ a: 1 }]);
  await writer.remember('orders', [{ a: 1 }]);
  await agent.remember('orders', [{ a: 2 }]);
  await laptop.stop();
  expect(await migrate(laptop, target)).toMatchObject({ status: 1, stderr: expect.stringContaining('"acme/orders"') });
  expect((await agent.call('list_memory')).datasets).toMatchObject([{ name: 'orders' }]);
  expect(await agent.rows('SELECT a FROM orders')).toEqual([[2]]);
});

test.each(usual(['served', 'embedded']))(
  'tier rows move to %s ClickHouse once, under the id that the target has',
  async (kind) => {
    const [laptop, target] = [await started(), await freshInstall('postgres')];
    const database = new URL(target.CISTERN_STORE_URL).pathname.slice(1);
    if (kind === 'served') target.CISTERN_CLICKHOUSE_URL = clickhouseUrl(stack.ports, database);
    const [domain, writer] = ['d', await laptop.agent('acme')];
    const tables = {
      events: [{ message: 'é\u2028\n', n: 1 }, { message: 'twin' }, { message: 'twin' }],
      records: [{ id: 'r', body: 'a pump' }],
      entities: [{ id: 'a' }],
      edges: [{ src: 'a', dst: 'b' }],
    };
    for (const [into, rows] of Object.entries(tables)) await writer.call('load_tier', { domain, into, rows });
    await writer.call('create_case', { domain, title: 'All' });
    await writer.call('add_messages', {
      user_id: 'u',
      session_id: 's',
      messages: [{ role: 'user', content: 'Hello' }],
    });
    const names = ['hot.events', 'hot.cases', 'hot.messages', 'warm.records', 'graph.entities', 'graph.edges'];
    const rowsOf = (agent) => Promise.all(names.map((name) => agent.rows(`SELECT * FROM ${name} ORDER BY ALL`)));
    const before = await rowsOf(writer);
    await laptop.stop();
    const early = await started(target);
    await (await early.agent('acme')).remember('native', [{ a: 1 }]);

    for (const _ of upTo(2)) {
      expect(JSON.parse((await migrate(laptop, target)).stdout).tier_rows).toBe(before.flat().length);
    }
    const moved = kind === 'served' ? early : await started({ ...target, CISTERN_DATA_DIR: laptop.dataDir });
    expect(await rowsOf(await moved.agent('acme'))).toEqual(before);
  },
);

async function fillToErase(writer) {
  await writer.remember('secret', [{ word: 'plum' }], { idempotency_key: 'secret', description: 'plum' });
  await writer.remember('people', [{ id: 1, ssn: 'x' }]);
  await writer.remember('people', [{ id: 1 }], { mode: 'replace' });
  for (const user of ['ann', 'bob']) {
    await writer.call('add_messages', { user_id: user, session_id: user, messages: [{ role: 'user', content: 'Hi' }] });
  }
  await writer.call('load_tier', { domain: 'd', into: 'entities', rows: [{ id: 'a' }, { id: 'b' }] });
}

async function erase(agent) {
  await agent.call('forget_dataset', { name: 'secret', purge: true });
  await agent.call('forget_dataset', { name: 'people', purge: true, keep_current: true });
  await agent.call('forget_memory', { user_id: 'ann' });
  await agent.call('forget_memory', { domain: 'd', id: 'a' });
}

async function expectStillErased(agent) {
  expect(JSON.stringify(await agent.call('read_audit'))).not.toContain('secret');
  expect((await agent.failure('recall_dataset', { name: 'secret' })).code).toBe('not_found');
  expect((await agent.failure('query_memory', { sql: 'FROM "people@1"' })).code).toBe('not_found');
  expect(await agent.rows('SELECT user_id FROM hot.messages UNION SELECT user_id FROM warm.records')).toEqual([
    ['bob'],
  ]);
}

test('a second run brings what is new, with its audit record, and nothing that the target has erased', async () => {
  const [laptop, target] = [await started(), await wholeInstall()];
  const writer = await laptop.agent('acme');
  await fillToErase(writer);
  const file = join(laptop.dataDir, 'zips.csv');
  await writeFile(file, 'zip\n00501\n');
  await runCommand(laptop.env, ['reference', 'load', 'ref_geo.zips', file]);
  await laptop.stop();
  await migrate(laptop, target);
  const cluster = await started(target);
  const agent = await cluster.agent('acme');
  await laptop.restart();
  // Older than the erasure, though it has not arrived yet.
  await writer.call('add_messages', {
    user_id: 'ann',
    session_id: 'late',
    messages: [{ role: 'user', content: 'Hi' }],
  });
  await erase(agent);
  expect((await runCommand(cluster.env, ['reference', 'drop', 'ref_geo.zips'])).status).toBe(0);

  await writer.remember('secret', [{ word: 'pear' }], { mode: 'append', idempotency_key: 'later' });
  await writer.remember('people', [{ id: 2 }], { mode: 'append' });
  const entities = ['a', 'b', 'c'].map((id) => ({ id, kind: 'new' }));
  await writer.call('load_tier', { domain: 'd', into: 'entities', rows: entities });
  await laptop.stop();
  const again = JSON.parse((await migrate(laptop, target)).stdout);

  expect(again).toMatchObject({ datasets: 1, reference_tables: 0 });
  expect(again.warnings).toEqual([expect.stringContaining('"acme/secret"'), expect.stringContaining('Tier rows')]);
  expect((await agent.call('read_audit', { tool: 'remember_dataset' })).calls).toHaveLength(5);
  expect(await agent.rows('FROM people')).toEqual([[1], [2]]);
  expect(await agent.rows('SELECT id, kind FROM graph.entities ORDER BY id')).toEqual([
    ['b', 'new'],
    ['c', 'new'],
  ]);
  await expectStillErased(agent);
  const retried = agent.remember('secret', [{ word: 'pear' }], { mode: 'append', idempotency_key: 'later' });
  await expect(retried).rejects.toMatchObject({ message: expect.stringContaining('purged') });

  const rival = { ...(await freshInstall('postgres')), CISTERN_CLICKHOUSE_URL: target.CISTERN_CLICKHOUSE_URL };
  expect((await migrate(laptop, rival)).stderr).toContain('in use by another install');
});

test('a target that was filled under format 1, which kept no arrivals, goes by its audit record', async () => {
  const [laptop, target] = [await started(), await wholeInstall()];
  await fillToErase(await laptop.agent('acme'));
  await laptop.stop();
  await migrate(laptop, target);
  const registry = new pg.Client(target.CISTERN_REGISTRY_URL);
  await registry.connect();
  await registry.query('DELETE FROM arrivals; DELETE FROM audit').finally(() => registry.end());
  const agent = await (await started(target)).agent('acme');
  await erase(agent);
  await agent.call('read_audit');

  expect((await migrate(laptop, target)).status).toBe(0);
  expect(await agent.rows('SELECT id FROM graph.entities')).toEqual([['b']]);
  await expectStillErased(agent);
});
