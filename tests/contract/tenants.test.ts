import { randomUUID } from 'node:crypto';
import { beforeEach, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { listNames, readResource } from '../support/datasets.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
let owner: Agent;
let other: Agent;
let dataset: { table_ident: string };
beforeEach(async () => {
  [owner, other] = [await server.agent(), await server.agent()];
  dataset = await owner.remember('salaries', [{ amount: 1 }], { tags: ['pay'], idempotency_key: 'k' });
});

test('ids that differ only in punctuation or case are different tenants', async () => {
  const suffix = randomUUID().slice(0, 8);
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
  await expect(readResource(agents[0], 't', ids[4])).rejects.toThrow();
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
  const replies = [
    await other.failure('inspect_dataset', { name: 'salarie' }),
    await other.failure('query_memory', { sql: 'select * from salarie' }),
    await other.client.listResources(),
    await readResource(other, '_catalog'),
  ];
  expect(JSON.stringify(replies)).not.toContain('salaries');
});

test("another tenant's Iceberg name is refused in SQL", async () => {
  const quoted = dataset.table_ident.replace(/[^.]+/g, '"$&"');
  expect(await other.failure('query_memory', { sql: `select * from ${quoted}` })).toMatchObject({
    code: expect.stringMatching(/^(sql_refused|not_found)$/),
  });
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
    theirs[method].search = mine[method].search;
    expect([method, (await fetch(theirs[method], { method })).status]).toEqual([method, 403]);
  }
});

test.each(['salaries', '_catalog'])(
  "another tenant's resource %s is refused, whether or not it exists",
  async (name) => {
    const refusal = (tenant) =>
      readResource(other, name, tenant).then(
        () => 'read',
        (error) => error.message.replaceAll(tenant, ''),
      );
    const message = await refusal(owner.tenant);
    expect(message).not.toBe('read');
    expect(await refusal(`tenant-${randomUUID()}`)).toBe(message);
  },
);
