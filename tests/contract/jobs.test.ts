import { expect, test } from 'vitest';
import { backend, inDialect } from '../support/backend.ts';
import { runCommand, startCistern, useCistern } from '../support/server.ts';

const SETTINGS = { CISTERN_JOB_AFTER_SECONDS: '0.001', CISTERN_WORKERS: '1' };
const server = useCistern(SETTINGS);

const RUNAWAY = inDialect({
  duckdb: 'SELECT count(*) AS n FROM range(10000000) a(x), range(10000000) b(y) WHERE x + y = -1',
  trino: `SELECT count(*) AS n FROM UNNEST(sequence(1, 10000)) a(x), UNNEST(sequence(1, 10000)) b(y),
    UNNEST(sequence(1, 10000)) c(z) WHERE x + y + z = -1`,
});

async function finish(agent, { job_id }) {
  for (;;) {
    const job = await agent.call('check_job', { job_id });
    if (job.status !== 'running') return job;
  }
}

test('a call that outlasts the threshold goes on, and check_job gives its result or its error', async () => {
  const agent = await server.agent();
  const started = await agent.call('derive_dataset', { new_name: 't', sql: 'SELECT 7 AS n' });
  expect(started).toMatchObject({ status: 'running' });
  expect(await finish(agent, started)).toMatchObject({
    status: 'done',
    result: { name: 't', row_count: 1 },
    error: null,
  });
  const failing = await agent.call('query_memory', { sql: 'SELECT nope FROM t' });
  expect(await finish(agent, failing)).toMatchObject({ status: 'failed', result: null, error: { code: 'sql_error' } });
  expect((await agent.call('check_job')).jobs).toMatchObject([{ tool: 'query_memory' }, { tool: 'derive_dataset' }]);
  expect(await (await server.agent()).failure('check_job', { job_id: started.job_id })).toMatchObject({
    code: 'not_found',
  });
});

test('a job outlives its client, and a cancel from any replica frees the only worker', async () => {
  const starter = await server.agent();
  const { job_id } = await starter.call('derive_dataset', { new_name: 't', sql: RUNAWAY });
  await starter.client.close();
  const replica = backend.name === 'embedded' ? undefined : await startCistern(SETTINGS);
  try {
    const agent = await (replica ?? server).agent(starter.tenant);
    expect(await agent.call('check_job', { job_id })).toMatchObject({ status: 'running' });
    expect(await agent.call('check_job', { job_id, cancel: true })).toMatchObject({ status: 'cancelled' });
  } finally {
    await replica?.close();
  }
  const agent = await server.agent(starter.tenant);
  expect(await finish(agent, await agent.call('query_memory', { sql: 'SELECT 1' }))).toMatchObject({ status: 'done' });
});

test('a job is listed with the start of its SQL, gives all of it when asked, and loses it to an erasure', async () => {
  const agent = await server.agent();
  const sql = `SELECT '${'private '.repeat(50)}' AS text`;
  const { job_id } = await finish(agent, await agent.call('derive_dataset', { new_name: 'hidden', sql }));
  const [listed] = (await agent.call('check_job')).jobs;
  expect(listed).toMatchObject({
    name: 'hidden',
    sql: expect.stringContaining("SELECT 'private"),
    sql_shortened: true,
  });
  expect(await agent.call('check_job', { job_id, request: true })).toMatchObject({ status: 'done', sql });
  await finish(agent, await agent.call('forget_dataset', { name: 'hidden', purge: true }));
  expect(JSON.stringify(await agent.call('check_job'))).not.toMatch(/private|hidden/);
});

test('the command line waits for a job', async () => {
  const { stdout } = await runCommand(server.env, ['query', 'SELECT 6 * 7', '--json', '--url', server.url]);
  expect(JSON.parse(stdout).rows).toEqual([[42]]);
});
