import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import { button, cellsOf, expectPlainWords, link, runSql, see, useBrowser } from './support/browser.ts';
import { intercept } from './support/network.ts';

const server = useCistern({ CISTERN_JOB_AFTER_SECONDS: '0.001' });
const browser = useBrowser();

/** Every call of this server becomes a job. */
async function toEnd(agent, tool, args) {
  let job = await agent.call(tool, args);
  while (job.status === 'running') job = await agent.call('check_job', { job_id: job.job_id });
  return job.job_id ? job.result : job;
}

test('what is saved is the result that is shown, and its pages outlast a write', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await toEnd(agent, 'derive_dataset', { new_name: 't', sql: 'SELECT * FROM range(502) r(n)' });
  const page = await visit('sql');
  await runSql(page, 'SELECT n FROM t ORDER BY n');
  await see(page, 'Rows 1–500. More follow.');
  await expectPlainWords(page);
  await page.getByRole('textbox', { name: 'SQL' }).fill('SELECT 1 AS other');
  await button(page, 'Save as dataset').click();
  await see(page, "The editor's text has changed");
  await page.getByLabel('Dataset name').fill('kept');
  await button(page, 'Save').click();
  await see(page, 'kept now has 502 rows');
  await button(page, 'Close').click();

  await toEnd(agent, 'update_dataset', { name: 't', delete_where: 'n < 100' });
  await button(page, 'Next').click();
  await expect.poll(() => cellsOf(page, 'Result')).toEqual([['500'], ['501']]);
  await toEnd(agent, 'forget_dataset', { name: 't' });
  await button(page, 'Previous').click();
  await button(page, 'Run it again').click();
  await see(page.getByRole('alert'), 'There is no dataset "t"');
  await expectPlainWords(page);
});

test('a running query outlasts a cut, a busy server and a look at another page, and runs once', async () => {
  const { agent, visit } = await browser.newTenant(server);
  const page = await visit('sql');
  const line = await intercept(page, 'check_job', (route) => route.abort());
  await runSql(page, 'SELECT 6 * 7');
  await see(page, 'The connection is lost');
  line.handle = (route) => route.fulfill({ status: 429, headers: { 'retry-after': '1' }, body: '' });
  await see(page, 'The server is busy');
  await link(page, 'Operator').click();
  await link(page, 'SQL').click();
  await button(page, 'Cancel').waitFor();
  line.handle = undefined;
  await expect.poll(() => cellsOf(page, 'Result')).toEqual([['42']]);
  expect((await agent.call('check_job')).jobs.filter(({ sql }) => sql === 'SELECT 6 * 7')).toHaveLength(1);
});

test("an agent's job is known by its SQL, and its result is paged and saved", async () => {
  const { agent, visit } = await browser.newTenant(server);
  const sql = `SELECT * FROM range(102) r(n) ORDER BY n -- ${'long '.repeat(60)}`;
  await toEnd(agent, 'query_memory', { sql });
  await toEnd(agent, 'query_memory', { sql: 'SELECT 1 AS other' });
  const page = await visit('jobs');
  await button(page.getByRole('row', { name: 'range(102)' }), 'Outcome').click();
  await see(page, 'Rows 1–100. More follow.');
  expect(await page.getByRole('dialog').innerText()).not.toMatch(/offset/);
  await button(page, 'Next').click();
  await expect.poll(() => cellsOf(page, 'Result')).toEqual([['100'], ['101']]);
  await button(page, 'Save as dataset').click();
  await page.getByLabel('Dataset name').fill('kept');
  await button(page, 'Save').click();
  await see(page, 'kept now has 102 rows');
});

test('a running job is followed from the list, and closing that leaves it running', async () => {
  const { agent, visit } = await browser.newTenant(server);
  const sql = 'SELECT count(*) FROM range(10000000) a(x), range(10000000) b(y) WHERE x + y = -1';
  const { job_id } = await agent.call('query_memory', { sql });
  const page = await visit('jobs');
  const dialog = page.getByRole('dialog');
  await button(page, 'Follow').click();
  await button(dialog, 'Cancel').waitFor();
  await button(dialog, 'Close').click();
  await button(page, 'Follow').click();
  await button(dialog, 'Cancel').waitFor();
  expect(await agent.call('check_job', { job_id })).toMatchObject({ status: 'running' });
  await button(dialog, 'Cancel').click();
  await see(dialog.getByRole('alert'), 'cancelled');
});

test("the audit filters by outcome, and leaves out the console's polling until asked", async () => {
  const { agent, visit } = await browser.newTenant(server);
  await toEnd(agent, 'query_memory', { sql: 'SELECT nope' });
  const page = await visit('jobs');
  await page.getByRole('table', { name: 'Jobs' }).waitFor();
  await link(page, 'Audit').click();
  const polls = async () =>
    (await cellsOf(page, 'Calls')).filter(([tool, , , , , args]) => tool === 'check_job' && !args).length;
  await page.getByRole('table', { name: 'Calls' }).waitFor();
  expect(await polls()).toBe(0);
  await page.getByLabel("Show the console's polling").check();
  await expect.poll(polls).toBeGreaterThan(0);
  await page.getByLabel('Outcome').selectOption('failed');
  await expect
    .poll(async () => (await cellsOf(page, 'Calls')).map((row) => row.slice(0, 2)))
    .toEqual([['query_memory', 'sql_error']]);
});
