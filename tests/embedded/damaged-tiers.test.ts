import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { doctor } from '../support/doctor.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
let agent: Agent;

const inTiers = (...path) => join(server.dataDir, 'tiers', ...path);
const ofTable = (table, file) => join(realpathSync(inTiers('data', 'cistern', table)), file);
const get = async (path) => {
  const response = await fetch(server.url + path);
  return { code: response.status, ...(await response.json()) };
};
const facts = () => agent.rows('SELECT body FROM warm.records ORDER BY body');

beforeAll(async () => {
  agent = await server.agent();
  for (const user_id of ['ada', 'bob', 'eve']) await agent.call('add_memory', { user_id, content: `I am ${user_id}` });
  await agent.call('forget_memory', { user_id: 'eve' });
});

test('the tiers start on what a full disk left half-written, with every row', async () => {
  await server.stop();
  // As ClickHouse writes it. An erasure removes its own when it is done.
  const text = "format version: 1\ncreate time: 2026-01-31 09:30:00\ncommands: DELETE WHERE tenant != \\'\\'\n";
  for (const [path, content] of [
    [ofTable('records', 'mutation_90.txt'), ''],
    [ofTable('records', 'mutation_91.txt'), text.slice(0, 25)],
    [ofTable('records', 'mutation_92.txt'), `${text.split('commands: ')[0]}commands: DELETE WHERE tenant`],
    [ofTable('records', 'tmp_mutation_93.txt'), ''],
    [ofTable('events', 'format_version.txt'), ''],
    [inTiers('metadata', 'cistern', 'vectors.sql'), ''],
    [inTiers('metadata', 'cistern', 'tier_events.sql.tmp'), 'ATTACH VI'],
    [inTiers('status'), ''],
  ]) {
    writeFileSync(path, content);
  }
  await server.restart();
  expect(await get('/ready')).toMatchObject({ code: 200 });
  expect(await facts()).toEqual([['I am ada'], ['I am bob']]);
  await agent.call('load_tier', { domain: 'sre', into: 'events', rows: [{ message: 'up' }] });
  await agent.call('forget_memory', { user_id: 'bob' });
  expect(await facts()).toEqual([['I am ada']]);
});

test('tiers that cannot load are reported, leave datasets working, and come back with no restart', async () => {
  const before = await facts();
  expect(before).toContainEqual(['I am ada']);
  await server.stop();
  const version = ofTable('records', 'format_version.txt');
  const sound = readFileSync(version);
  writeFileSync(version, 'damaged');
  expect((await doctor(server.env)).failed).toEqual(['clickhouse']);

  await server.restart();
  await agent.remember('t', [{ n: 1 }]);
  const cause = expect.stringContaining('cannot load');
  await expect
    .poll(() => get('/ready'), { timeout: 60_000 })
    .toMatchObject({ code: 200, status: 'degraded', checks: { tiers: false }, causes: { tiers: cause } });
  expect((await get('/api/cluster')).tiers.up).toBe(false);
  expect(await (await fetch(`${server.url}/metrics`)).text()).toContain('cistern_service_up{service="tiers"} 0');
  expect((await doctor(server.env)).failed).toEqual(['clickhouse']);

  writeFileSync(version, sound);
  await expect.poll(() => get('/ready'), { timeout: 60_000 }).toMatchObject({ status: 'ok' });
  expect(await facts()).toEqual(before);
});
