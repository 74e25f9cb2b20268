import { createHash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { inline } from '../support/agent.ts';
import { startEmbedder } from '../support/embedder.ts';
import { erasureSuite } from '../support/erasure-suite.ts';
import { runCommand, startCistern, useCistern } from '../support/server.ts';
import { filesIn, findIn, secret, secretNumber, secrets } from '../support/traces.ts';

// Vectors are stored with their user and domain, so one that was left behind would be found.
const endpoint = await startEmbedder((texts) => texts.map(() => [1, 2, 3]));
const server = useCistern({ CISTERN_EMBEDDING_MODEL: 'ollama:scripted', CISTERN_EMBEDDING_URL: endpoint.url });
afterAll(endpoint.close);

const filesOf = async ({ dataDir, log }) => [...(await filesIn(dataDir)), ['the log', Buffer.from(log())]];
const traces = async (texts, of = server) => findIn(await filesOf(of), texts);
const derive = (agent, new_name, sql, mode = 'create') => agent.call('derive_dataset', { new_name, sql, mode });
const purge = (agent, name, more = {}) => agent.call('forget_dataset', { name, purge: true, ...more });
const toItsEnd = (agent) => async (tool, args) => {
  let job = await agent.call(tool, args);
  while (job.status === 'running') job = await agent.call('check_job', { job_id: job.job_id });
  return job.job_id ? (job.result ?? job.error) : job;
};

erasureSuite({ agents: async () => Array(2).fill(await server.agent()), files: () => filesOf(server) });

test('forget_memory leaves no byte of a domain, not even the hash of its name', async () => {
  const agent = await server.agent();
  const write = (tool, args) => agent.call(tool, { ...args, idempotency_key: secret() });
  const texts = secrets('domain field message body entity dst relation case_id');
  const { domain, field, message, body, entity, dst, relation, case_id } = texts;
  await write('load_tier', { domain, into: 'events', rows: [{ message, [field]: 1 }] });
  await write('load_tier', { domain, into: 'records', rows: [{ id: 'r', body }] });
  await write('load_tier', { domain, into: 'entities', rows: [{ id: entity }] });
  await write('load_tier', { domain, into: 'edges', rows: [{ src: entity, dst, relation }] });
  await write('create_case', { domain, case_id, title: 'Case', filter: `${field} = 1` });
  await agent.call('find_related_entities', { domain, entity, relation });
  expect(endpoint.requests.flatMap(({ input }) => input).join()).toContain(body);
  expect(Object.keys(await traces(texts))).toHaveLength(8);

  const reply = await write('forget_memory', { domain });
  expect(reply).toMatchObject({
    domain,
    erased: { events: 1, cases: 2, messages: 0, records: 1, entities: 1, edges: 1 },
  });
  await agent.call('read_audit');
  expect(await traces({ ...texts, hash: createHash('sha256').update(domain).digest('hex') })).toEqual({});
});

test('a purge names the copies beyond a purged dataset, forgotten ones, tier rows and backups', async () => {
  const agent = await server.agent();
  await agent.remember('a', [{ id: 'x', body: 'text' }]);
  await derive(agent, 'b', 'select * from a');
  for (const name of ['c', 'resting', 'rid']) await derive(agent, name, 'select * from b');
  await agent.call('load_tier', { domain: 'notes', into: 'records', sql: 'select * from b' });
  await derive(agent, 'from_tier', 'select id from warm.records');
  await agent.call('forget_dataset', { name: 'resting' });
  await agent.remember('rid', [{ n: 1 }], { mode: 'replace' });
  await purge(agent, 'rid', { keep_current: true });
  await agent.remember('apart', [{ n: 1 }]);
  const folder = await mkdtemp(join(tmpdir(), 'cistern-backup-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const backup = await runCommand(server.env, ['backup', '--to', folder, '--json']);

  const copies = {
    dependents: ['c', 'from_tier', 'resting'],
    tier_copies: [{ table: 'warm.records', domain: 'notes' }],
    backups: [JSON.parse(backup.stdout).id],
  };
  expect(await purge(agent, 'b')).toMatchObject(copies);
  const reply = await purge(agent, 'a');
  expect(reply).toMatchObject(copies);
  expect(reply.warnings.join()).toMatch(/forgotten: \W?resting/);
  expect(await agent.call('forget_memory', { domain: 'notes' })).toMatchObject({
    derived_datasets: ['from_tier'],
    tier_copies: [],
    backups: copies.backups,
  });
});

test('a purge names the cases that may have pinned its rows, and what was derived from them', async () => {
  const agent = await server.agent();
  await agent.remember('log', [{ message: 'down' }]);
  for (const domain of ['ops', 'apart']) {
    await agent.call('load_tier', { domain, into: 'events', rows: [{ message: 'up' }] });
    await agent.call('create_case', { domain, title: 'Before the load' });
  }
  for (const domain of ['ops', 'sre']) await agent.call('load_tier', { domain, into: 'events', sql: 'from log' });
  await agent.failure('create_case', { domain: 'ops', title: 'Empty', filter: "message = 'none'" });
  await agent.call('create_case', { domain: 'sre', title: 'Outage' });
  await derive(agent, 'report', 'select * from hot.cases');
  const { dependents, tier_copies: copies } = await purge(agent, 'log');
  expect(dependents).toEqual(['report']);
  expect(copies.map(({ table, domain }) => `${table} ${domain}`).sort()).toEqual([
    'hot.cases sre',
    'hot.events ops',
    'hot.events sre',
  ]);
});

test('keep_current names only the copies of the past, and keeps SQL that can run again', async () => {
  const agent = await server.agent();
  await agent.remember('raw', [{ n: 1, pay: 2 }]);
  await derive(agent, 't', 'select * from raw');
  await derive(agent, 'early', 'select * from t');
  await derive(agent, 't', 'select n from raw', 'replace');
  await derive(agent, 'late', 'select * from t');
  expect((await purge(agent, 't', { keep_current: true })).dependents).toEqual(['early']);
  await agent.remember('raw', [{ n: 5 }], { mode: 'append' });
  expect((await agent.call('refresh_dataset', { name: 'late' })).refreshed).toEqual(['t', 'late']);
  expect(await agent.rows('select sum(n) from late')).toEqual([[6]]);
});

test('a derive that was refused at its commit leaves no copy behind', async () => {
  const own = await startCistern({ CISTERN_TENANT_DATASETS: '1' });
  onTestFinished(() => own.close());
  const [agent, cell] = [await own.agent(), secret()];
  await agent.remember('t', [{ cell }]);
  expect((await agent.failure('derive_dataset', { new_name: 'u', sql: 'select * from t' })).code).toBe(
    'limit_exceeded',
  );
  await purge(agent, 't');
  expect(await traces({ cell }, own)).toEqual({});
});

test('the job of an erasure does not keep the id of a case that is erased later', async () => {
  const own = await startCistern({ CISTERN_JOB_AFTER_SECONDS: '0.001' });
  onTestFinished(() => own.close());
  const finish = toItsEnd(await own.agent());
  const [domain, case_id] = ['ops', secret()];
  await finish('load_tier', { domain, into: 'events', rows: [{ id: 'e' }] });
  await finish('create_case', { domain, case_id, title: 'Case' });
  expect((await finish('forget_memory', { domain, id: 'e' })).changed_cases).toEqual([case_id]);
  await finish('forget_memory', { domain, id: case_id });
  expect(await traces({ case_id }, own)).toEqual({});
});

test('jobs, and what format 1 stored in the audit, in tickets and in exports, are erased too', async () => {
  const own = await startCistern({ CISTERN_JOB_AFTER_SECONDS: '0.001' });
  onTestFinished(() => own.close());
  const finish = toItsEnd(await own.agent());
  const texts = { ...secrets('cell description user_id key kind quoted ticketed fact'), number: secretNumber() };
  const { cell, description, user_id, key, kind, quoted, ticketed, fact, number } = texts;
  await finish('remember_dataset', { name: 't', source: inline([{ cell }]), description });
  await finish('query_memory', { sql: 'select * from t' });
  expect((await finish('query_memory', { sql: 'select cast(cell as integer) from t' })).message).toContain(cell);
  await finish('add_memory', { user_id, content: fact });
  await finish('export_dataset', { name: 'warm.records', fmt: 'csv' });
  await finish('stream_dataset', { sql: `select '${ticketed}' from t` });
  await own.stop();
  const registry = new Database(join(own.dataDir, 'registry.sqlite'));
  const old = JSON.stringify({ user_id, key, kind, sql: `select * from u where n = ${number} and a = "${quoted}"` });
  registry.exec(`PRAGMA secure_delete = ON; update transfers set traced = 0, dataset_ids = '';
    update audit set hashed = 0, arguments = '${old}' where tool = 'add_memory'`);
  registry.close();
  await own.restart();
  expect(Object.keys(await traces(texts, own))).toHaveLength(9);
  expect((await finish('read_audit', { id: user_id })).calls).toMatchObject([
    {
      tool: 'add_memory',
      arguments: { user_id: expect.stringMatching(/^#/), sql: 'select * from u where n = … and a = "…"' },
    },
  ]);

  await finish('forget_dataset', { name: 't', purge: true });
  await finish('forget_memory', { user_id });
  expect(await traces(texts, own)).toEqual({});
});
