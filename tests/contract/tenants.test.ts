import { randomUUID } from 'node:crypto';
import { beforeEach, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { listNames, readResource } from '../support/datasets.ts';
import { useCistern } from '../support/server.ts';

const OF_ANOTHER_TENANT = { data: { code: 'forbidden', message: "Only your own tenant's resources can be read." } };

const server = useCistern();
let owner: Agent;
let other: Agent;
let dataset: { table_ident: string };
beforeEach(async () => {
  [owner, other] = [await server.agent(), await server.agent()];
  dataset = await owner.remember('salaries', [{ amount: 1 }], { tags: ['pay'], idempotency_key: 'k' });
});

test('ids that differ only in punctuation or case are different tenants', async () => {
  const suffix = `-contract-${randomUUID()}`;
  const ids = ['acme-eu', 'acme.eu', 'Acme_EU', 'acme_eu', 'ACME-EU', 'acme eu', 'acme/eu', 'acme%2Feu', '../acme'].map(
    (id) => id + suffix,
  );
  const agents = await Promise.all(ids.map((id) => server.agent(id)));
  const datasets = await Promise.all(agents.map((agent) => agent.remember('t', [{ id: agent.tenant }])));
  expect(datasets.map(({ tenant }) => tenant)).toEqual(ids);
  expect(new Set(datasets.map(({ table_ident }) => table_ident.toLowerCase())).size).toBe(ids.length);
  for (const agent of agents) {
    expect(await agent.rows('select id from t')).toEqual([[agent.tenant]]);
    expect(await readResource(agent, 't')).toMatchObject({ tenant: agent.tenant });
  }
  await expect(readResource(agents[0], 't', ids[4])).rejects.toMatchObject(OF_ANOTHER_TENANT);
});

test("another tenant's name gives the same error as a name that nobody has", async () => {
  await owner.rows('select * from salaries');
  const calls = [
    ...['recall_dataset', 'inspect_dataset', 'export_dataset', 'forget_dataset'].map((tool) => [
      tool,
      { name: 'salaries' },
    ]),
    ['query_memory', { sql: 'select * from salaries' }],
    ['query_memory', { sql: 'select * from "salaries@1"' }],
    ['derive_dataset', { new_name: 'copy', sql: 'select * from salaries' }],
  ];
  const errors = () => Promise.all(calls.map(([tool, args]) => other.failure(tool, args)));
  const whileOwned = await errors();
  expect(whileOwned.map(({ code }) => code)).toEqual(calls.map(() => 'not_found'));
  await owner.call('forget_dataset', { name: 'salaries', purge: true });
  expect(await errors()).toEqual(whileOwned);
});

test("lists and suggestions leave out other tenants' names", async () => {
  for (const filter of [{}, { tags: ['pay'] }, { search: 'sal' }]) expect(await listNames(other, filter)).toEqual([]);
  const repliesTo = async (agent) => [
    await agent.failure('inspect_dataset', { name: 'salarie' }),
    await agent.failure('query_memory', { sql: 'select * from salarie' }),
    await agent.client.listResources(),
    await readResource(agent, '_catalog'),
  ];
  for (const reply of await repliesTo(owner)) expect(JSON.stringify(reply)).toContain('salaries');
  const replies = await repliesTo(other);
  expect(replies).toMatchObject([
    { code: 'not_found' },
    { code: 'not_found' },
    { resources: [{ name: '_catalog' }] },
    { datasets: [] },
  ]);
  expect(JSON.stringify(replies)).not.toContain('salaries');
});

test("another tenant's Iceberg name is refused in SQL", async () => {
  const refusalOf = (ident) =>
    other.failure('query_memory', { sql: `select * from ${ident.replace(/[^.]+/g, '"$&"')}` });
  const whileOwned = await refusalOf(dataset.table_ident);
  expect(whileOwned).toMatchObject({ code: 'sql_refused', message: expect.stringContaining('outside your memory') });
  await owner.call('forget_dataset', { name: 'salaries', purge: true });
  expect(await refusalOf(dataset.table_ident)).toEqual(whileOwned);
});

test('names and idempotency keys belong to one tenant', async () => {
  const own = await other.remember('salaries', [{ amount: 1 }], { tags: ['pay'], idempotency_key: 'k' });
  expect(own.tenant).toBe(other.tenant);
  await other.remember('salaries', [{ amount: 2 }], { mode: 'replace' });
  await other.call('forget_dataset', { name: 'salaries', purge: true });
  expect(await owner.rows('select amount from salaries')).toEqual([[1]]);
});

test('an upload handle works only for its tenant', async () => {
  const args = { name: 't', source: await owner.upload('n\n1\n') };
  expect(await other.failure('remember_dataset', args)).toMatchObject({ code: 'not_found' });
  expect(await owner.call('remember_dataset', args)).toMatchObject({ row_count: 1 });
});

test("a link's signature opens no other tenant's file", async () => {
  const linksOf = async (agent) => ({
    GET: new URL((await agent.call('export_dataset', { sql: 'select 1 as n' })).presigned_url),
    PUT: new URL((await agent.call('start_large_upload', { name: 't' })).presigned_url),
  });
  const [theirs, mine] = [await linksOf(owner), await linksOf(other)];
  for (const method of ['GET', 'PUT']) {
    const statusOf = async (url) => [method, (await fetch(url, { method })).status];
    const forged = Object.assign(new URL(theirs[method]), { search: mine[method].search });
    expect(await statusOf(forged)).toEqual([method, 403]);
    expect(await statusOf(theirs[method])).toEqual([method, 200]);
  }
});

test.each(['salaries', '_catalog'])(
  "another tenant's resource %s is refused, whether or not it exists",
  async (name) => {
    expect(JSON.stringify(await readResource(owner, name))).toContain('salaries');
    const refusalOf = (tenant) =>
      readResource(other, name, tenant).catch(({ code, message, data }) => ({ code, message, data }));
    const refusal = await refusalOf(owner.tenant);
    expect(refusal).toMatchObject(OF_ANOTHER_TENANT);
    expect(await refusalOf(`tenant-${randomUUID()}`)).toEqual(refusal);
  },
);
