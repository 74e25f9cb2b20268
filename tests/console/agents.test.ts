import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startChatModel } from '../support/chat-model.ts';
import { useCistern } from '../support/server.ts';
import {
  button,
  cellsOf,
  expectNoMarkup,
  expectNoSidewaysScroll,
  link,
  MARKUP,
  PHONE,
  runSql,
  see,
  useBrowser,
} from './support/browser.ts';

const model = await startChatModel();
const backups = await mkdtemp(join(tmpdir(), 'cistern-backups-'));
afterAll(async () => {
  model.close();
  await rm(backups, { recursive: true, force: true });
});
const server = useCistern({ ...model.env, CISTERN_BACKUP_URL: backups });
const browser = useBrowser();

async function ask(page, question) {
  await page.getByLabel('Question').fill(question);
  await page.keyboard.press('Enter');
}

test("the chat shows each call's tier, SQL and latency, keeps markup as text, and follows up", async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('orders', [{ amount: 4 }, { amount: 5 }]);
  const sql = 'SELECT sum(amount) FROM orders';
  model.play([
    { calls: [['query_memory', { sql: 'SELECT amont FROM orders' }]] },
    { calls: [['query_memory', { sql }]] },
    { text: `The total is **9**. ${MARKUP} ![x](/leak)\nConfidence: 9` },
    { text: 'Two orders.\nConfidence: 6' },
  ]);
  const page = await visit('chat');
  await ask(page, 'What is the total?');
  await see(page, 'Confidence 9/10');
  const [failed, succeeded] = await page.getByRole('group', { name: 'Call of query_memory' }).allTextContents();
  expect(failed).toContain('sql_error');
  expect(succeeded).toMatch(/DATASETS.*1 row · [\d.]+ m?s/);
  expect(succeeded).toContain(sql);
  await see(page, `The total is 9. ${MARKUP} ![x](/leak)`);
  await expectNoMarkup(page);

  await ask(page, 'Of how many?');
  await see(page, 'Confidence 6/10');
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain('What is the total?');
});

test('a reply that breaks off is no answer, and Stop reaches the model', async () => {
  const page = await (await browser.newTenant(server)).visit('chat');
  model.play([], { text: 'It is', breaks: 'end' });
  await ask(page, 'Well?');
  await page.getByRole('alert').waitFor();

  let closed = null;
  model.play([
    (_, response) => {
      closed = once(response, 'close');
      return closed.then(() => ({}));
    },
  ]);
  await button(page, 'Try again').click();
  await expect.poll(() => closed !== null).toBe(true);
  await button(page, 'Stop').click();
  await see(page, 'Stopped before the answer');
  await closed;
  expect(await page.getByText('Confidence').count()).toBe(0);
});

test("the audit trail filters by tool, and opens a call's arguments", async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.call('list_memory');
  await agent.failure('inspect_dataset', { name: 'missing' });
  const page = await visit('audit');
  const calls = async () => (await cellsOf(page, 'Calls')).map((row) => row.slice(0, 2));
  await expect.poll(calls).toContainEqual(['list_memory', 'ok']);
  await page.getByLabel('Tool').selectOption('inspect_dataset');
  await expect.poll(calls).toEqual([['inspect_dataset', 'not_found']]);
  await button(page, 'inspect_dataset').click();
  await see(page.getByRole('dialog'), '"name": "missing"');
});

test('the operator sees the back ends, and takes a backup', async () => {
  const page = await browser.open(`${server.url}/#/operator`);
  for (const name of ['Engine', 'Store', 'Registry']) await see(page.getByRole('region', { name }), /^Up$/);
  await see(page, 'No backups yet');
  await button(page, 'Back up now').click();
  await expect.poll(() => cellsOf(page, 'Backups')).toHaveLength(1);
});

test('no page scrolls sideways on a phone', async () => {
  const { agent, visit } = await browser.newTenant(server);
  const long = 'unbroken'.repeat(12);
  await agent.remember(long, [{ [long]: long, other: long }], { description: long, tags: [long.slice(0, 40)] });
  await agent.call('derive_dataset', { new_name: 'copied', sql: `SELECT * FROM ${long}` });
  await agent.call('add_memory', { user_id: long, content: long });
  const tiers = { events: { message: long, long }, records: { id: long, body: long }, edges: { src: long, dst: 'b' } };
  for (const [into, row] of Object.entries(tiers)) await agent.call('load_tier', { domain: 'sre', into, rows: [row] });
  model.play([{ calls: [['query_memory', { sql: `SELECT * FROM ${long}` }]] }, { text: `${long}\nConfidence: 5` }]);

  const page = await visit('sql', PHONE);
  const fits = async (role, name) => {
    await page.getByRole(role, { name }).first().waitFor();
    await expectNoSidewaysScroll(page);
  };
  await runSql(page, `SELECT * FROM ${long}`);
  await fits('table', 'Result');
  await button(page, 'Menu').click();
  await link(page, 'Chat').click();
  await ask(page, long);
  await see(page, 'Confidence 5/10');
  await expectNoSidewaysScroll(page);
  for (const [route, role, name] of [
    ['datasets', 'table', 'Datasets'],
    [`datasets/${long}`, 'table', 'Preview'],
    [`datasets/${long}?tab=profile`, 'region', 'other'],
    [`datasets/${long}?tab=versions`, 'table', 'Versions'],
    [`lineage/${long}`, 'button', 'Zoom in'],
    ['jobs', 'heading', 'No jobs'],
    ['tiers/events', 'list', 'Events'],
    [`tiers/search?query=${long}`, 'list', 'Records'],
    ['tiers/graph', 'button', 'Zoom in'],
    [`tiers/memories?user=${long}`, 'list', 'Memories'],
    ['audit', 'table', 'Calls'],
    ['operator', 'region', 'Store'],
  ]) {
    await page.goto(`${server.url}/#/${route}`);
    await fits(role, name);
  }
});
