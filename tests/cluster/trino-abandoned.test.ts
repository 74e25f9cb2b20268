import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import { stack } from '../support/backend.ts';
import { startCistern } from '../support/server.ts';
import { askTrino, statesOf } from '../support/trino.ts';

const PATIENCE = { timeout: 120_000, interval: 500 };

async function replica() {
  const server = await startCistern({ ...trinoSettings(stack.ports), CISTERN_JOB_AFTER_SECONDS: '1' });
  onTestFinished(() => server.close());
  return server;
}

test("another replica ends a killed one's query, and its job with it", async () => {
  const [doomed, survivor] = await Promise.all([replica(), replica()]);
  const [agent, marker] = [await doomed.agent(), randomUUID()];
  const numbers = (name) => `UNNEST(sequence(1, 10000)) AS ${name}(${name})`;
  const sql = `SELECT sum(a * b % c) AS "${marker}" FROM ${['a', 'b', 'c'].map(numbers).join(', ')}`;
  const { job_id: id } = await agent.call('query_memory', { sql });
  await expect.poll(() => statesOf(marker), PATIENCE).toEqual(['RUNNING']);
  await doomed.stop('SIGKILL');

  const other = await survivor.agent(agent.tenant);
  const status = async () => (await other.call('check_job', { job_id: id, cancel: true })).status;
  await expect.poll(status, PATIENCE).not.toBe('running');
  // Left to itself, Trino would call it abandoned.
  const ended = `SELECT error_code FROM system.runtime.queries WHERE "user" <> 'admin' AND strpos(query, '${marker}') > 0`;
  expect(await askTrino(ended)).toEqual([['USER_CANCELED']]);
});
