import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { runCommand, startCistern } from '../support/server.ts';

async function ownServer(settings) {
  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  const figure = async (name) => {
    const lines = (await (await fetch(`${server.url}/metrics`)).text()).split('\n');
    return lines.filter((line) => line.startsWith(`${name} `)).map((line) => Number(line.split(' ')[1]))[0];
  };
  return { ...server, figure };
}

test('with ClickHouse away the server is ready but degraded, and datasets work under a storage limit', async () => {
  const away = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(away, 'listening');
  onTestFinished(() => void away.close());
  const server = await ownServer({
    CISTERN_CLICKHOUSE_URL: `http://127.0.0.1:${away.address().port}`,
    CISTERN_TENANT_STORAGE_MB: '1',
  });
  const response = await fetch(`${server.url}/ready`);
  expect(response.status).toBe(200);
  expect(await response.json()).toEqual({
    ready: true,
    status: 'degraded',
    degraded: ['tiers'],
    checks: { registry: true, store: true, engine: true, tiers: false },
    causes: { tiers: 'ClickHouse is not available.' },
  });
  expect(await server.figure('cistern_service_up{service="tiers"}')).toBe(0);
  expect(await server.figure('cistern_service_up{service="store"}')).toBe(1);
  const agent = await server.agent();
  expect(await agent.failure('add_memory', { user_id: 'ada', content: 'Tea' })).toMatchObject({ code: 'unavailable' });
  await agent.remember('t', [{ n: 1 }]);
  expect(await agent.rows('SELECT n FROM t')).toEqual([[1]]);
});

test('/metrics gives the age of a backup and of upkeep once there was one, by any process', async () => {
  const server = await ownServer({});
  const ages = () => Promise.all(['backup', 'upkeep'].map((what) => server.figure(`cistern_last_${what}_age_seconds`)));
  expect(await ages()).toEqual([undefined, undefined]);
  expect(await server.figure('cistern_query_slots_in_use')).toBe(0);
  const startedAt = Date.now();
  for (const args of [['gc'], ['backup', '--to', await newFolder()]]) {
    expect((await runCommand(server.env, args)).status).toBe(0);
  }
  for (const age of await ages()) expect(age).toBeLessThanOrEqual((Date.now() - startedAt) / 1000);
});
