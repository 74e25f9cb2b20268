import { expect, test } from 'vitest';
import { redact } from '../../src/oversight/redact.ts';
import { TOOLS_BY_NAME } from '../../src/tools/table.ts';
import { inline } from '../support/agent.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern({
  CISTERN_TENANT_QUERIES: '1',
  CISTERN_TENANT_CALLS_PER_MINUTE: '20',
  CISTERN_TENANT_STORAGE_MB: '1',
  CISTERN_TENANT_DATASETS: '2',
  CISTERN_JOB_AFTER_SECONDS: '2',
  CISTERN_LOG_LEVEL: 'info',
});

/** Follows a call that may have become a job. */
async function outcomeOf(agent, tool, args) {
  let reply = await agent.call(tool, args).catch((error) => ({ error }));
  while (reply.status === 'running') reply = await agent.call('check_job', { job_id: reply.job_id });
  return reply.error?.code ?? 'ok';
}

test("a tenant's calls wait behind its own runaway query, and nobody else's do", async () => {
  const [agent, other] = [await server.agent(), await server.agent()];
  const runaway = await agent.call('query_memory', {
    sql: 'SELECT count(*) FROM range(1e12::bigint) WHERE hash(range) = 1',
  });
  const { job_id } = await agent.call('query_memory', { sql: 'SELECT 1' });
  expect((await agent.call('check_job')).jobs[0]).toMatchObject({
    job_id,
    progress: { stage: expect.stringContaining('Waiting') },
  });
  expect(await outcomeOf(other, 'query_memory', { sql: 'SELECT 1' })).toBe('ok');
  expect((await fetch(`${server.url}/health`)).status).toBe(200);
  await agent.call('check_job', { job_id: runaway.job_id, cancel: true });
  expect(await outcomeOf(agent, 'check_job', { job_id })).toBe('ok');
});

test('too many calls are refused, with a time to come back and a request id', async () => {
  const headers = { 'x-cistern-tenant': 'hasty', 'x-request-id': 'trace-1' };
  const replies = await Promise.all(
    Array.from({ length: 40 }, () => fetch(`${server.url}/api/tools/list_memory`, { method: 'POST', headers })),
  );
  const refused = replies.find(({ status }) => status === 429);
  expect(replies.filter(({ ok }) => ok).length).toBeGreaterThanOrEqual(20);
  expect(Object.fromEntries(refused.headers)).toMatchObject({
    'retry-after': expect.stringMatching(/^\d$/),
    'x-request-id': 'trace-1',
  });
  expect(await refused.json()).toMatchObject({ code: 'limit_exceeded' });
  expect(await outcomeOf(await server.agent(), 'list_memory', {})).toBe('ok');
  expect(server.log()).toMatch(
    /"request_id":"trace-1","tenant":"hasty","tool":"list_memory","outcome":"limit_exceeded"/,
  );
});

test('the limits on datasets and on bytes refuse a write whole, and a purge makes room', async () => {
  const agent = await server.agent();
  const fill = (name) =>
    outcomeOf(agent, 'derive_dataset', { new_name: name, sql: 'SELECT hash(range)::double AS n FROM range(90000)' });
  const small = (name) => outcomeOf(agent, 'remember_dataset', { name, source: inline([{ n: 1 }]) });
  expect([await fill('a'), await fill('b'), await small('c'), await small('d')]).toEqual([
    'ok',
    'limit_exceeded',
    'ok',
    'limit_exceeded',
  ]);
  await agent.call('forget_dataset', { name: 'a', purge: true });
  expect(await fill('b')).toBe('ok');
});

test("the audit finds a fact's key in any case, but no other id, and refuses a cursor that it did not give", async () => {
  const agent = await server.agent();
  for (const key of ['Seat', ' seat']) await agent.call('add_memory', { user_id: 'ada', key, content: key });
  const found = async (id) => (await agent.call('read_audit', { id, tool: 'add_memory' })).calls.length;
  expect([await found('SEAT'), await found('ada'), await found('Ada')]).toEqual([2, 2, 0]);
  for (const cursor of ['nonsense', '0']) {
    expect(await agent.failure('read_audit', { cursor })).toMatchObject({ code: 'invalid_argument' });
  }
});

test('the audit is paged, newest first, and OpenAPI lists every tool', async () => {
  const agent = await server.agent();
  await agent.call('list_memory');
  await agent.failure('no_such_tool', { password: 'hunter2' });
  const first = await agent.call('read_audit', { limit: 1 });
  expect(first.calls).toMatchObject([
    { tool: 'no_such_tool', outcome: 'not_found', arguments: { password: '[left out]' } },
  ]);
  expect(await agent.call('read_audit', { cursor: first.next_cursor })).toMatchObject({
    calls: [{ tool: 'list_memory' }],
    next_cursor: null,
  });
  expect((await agent.call('read_audit', { since: '2999-01-01' })).calls).toEqual([]);
  const { paths } = await (await fetch(`${server.url}/api/openapi.json`)).json();
  const { tools } = await agent.client.listTools();
  expect(Object.keys(paths)).toEqual([...tools.map(({ name }) => `/api/tools/${name}`), '/api/chat']);
});

test('the audit keeps no value that was refused, and no argument that the tool lacks', async () => {
  const agent = await server.agent();
  await agent.failure('derive_dataset', { new_name: 'Ann Lee.csv', name: 'ann', sql: 'FROM t', mode: 'append' });
  expect((await agent.call('read_audit')).calls[0].arguments).toEqual({
    new_name: '[left out]',
    name: '[left out]',
    sql: 'FROM t',
    mode: 'append',
  });
});

test.each([
  [
    { name: 't', source: { kind: 'inline', records: [{ a: 1 }] } },
    { name: 't', source: { kind: 'inline', records: '[left out]' } },
  ],
  [{ source: '{"kind":"inline","data":"x"}' }, { source: '[left out]' }],
  [{ sql: "SELECT 1 FROM t WHERE mail = 'a@b.c' -- why" }, { sql: "SELECT … FROM t WHERE mail = '…'" }],
  [
    { sql: 'SELECT a FROM "t@2" WHERE b IN (0x1F, -4.5e3, "Ann")' },
    { sql: 'SELECT a FROM "t@2" WHERE b IN (……, -…, "…")' },
  ],
  [{ sql: 'SELECT a FROM t WHERE b IS DISTINCT FROM "ann"' }, { sql: 'SELECT a FROM t WHERE b IS DISTINCT FROM "…"' }],
  [
    { filter: 'user.name = ann AND age > 41 OR x IN (bob, cy)' },
    { filter: 'user.name = … AND age > … OR x IN (…, …)' },
  ],
  [
    { user_id: 'ann', key: ['a'], id: 7 },
    { user_id: '#3', key: ['#1'], id: '#1' },
  ],
  [{ sql: "VALUES (12, 'x')" }, { sql: "VALUES (…, '…')" }],
])('the audit keeps no data of %j', (given, kept) => {
  const tools = ['remember_dataset', 'query_memory', 'search_events', 'forget_memory'];
  const policy = Object.assign({}, ...tools.map((name) => TOOLS_BY_NAME.get(name).policy.audit));
  expect(redact(given, policy, { digest: (id) => `#${id.length}`, failed: false })).toEqual(kept);
});
