import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import { workbookOf } from '../support/xlsx.ts';
import { button, cellsOf, drop, expectPlainWords, link, runSql, see, useBrowser } from './support/browser.ts';
import { holdBack, intercept, loseReply, skipTime } from './support/network.ts';

const server = useCistern();
const browser = useBrowser();

async function withTable() {
  const tenant = await browser.newTenant(server);
  await tenant.agent.remember('t', [{ n: 1 }, { n: 2 }]);
  return { ...tenant, stored: async (name = 't') => (await tenant.agent.rows(`SELECT * FROM ${name}`)).flat() };
}

async function giveUpWaiting(page) {
  await see(page, 'The connection is lost');
  await skipTime(page, 60_000);
  await see(page.getByRole('alert'), 'may or may not have been stored');
}

async function openSave(page, name, mode) {
  await button(page, 'Save as dataset').click();
  await page.getByLabel('Dataset name').fill(name);
  await page.getByLabel('Mode').selectOption(mode);
}

async function withAppendInDoubt() {
  const { visit, stored } = await withTable();
  const page = await visit('sql');
  await runSql(page, 'SELECT 7 AS n');
  const line = await intercept(page, 'derive_dataset', loseReply);
  await openSave(page, 't', 'append');
  await button(page, 'Save').click();
  await giveUpWaiting(page);
  return { page, line, stored };
}

test('a file dropped on a dataset is appended once, though two replies are lost', async () => {
  const { visit, stored } = await withTable();
  const page = await visit('datasets/t');
  const line = await intercept(page, 'remember_dataset', (route) =>
    line.sent.length <= 2 ? loseReply(route) : route.continue(),
  );
  await drop(page, 'more.csv', 'n\n3\n');
  await button(page, 'Import').click();
  await see(page, 't now has 3 rows');
  expect(await stored()).toEqual([1, 2, 3]);
  expect(line.sent).toHaveLength(3);
  await link(page, 'Open the dataset').click();
  await expect.poll(() => cellsOf(page, 'Preview')).toHaveLength(3);
});

test('a write in doubt says so, cannot be changed, and is settled later from any page', async () => {
  const { page, line, stored } = await withAppendInDoubt();
  expect(await page.getByLabel('Dataset name').isDisabled()).toBe(true);

  await button(page, 'Close').click();
  await link(page, 'Datasets').click();
  line.handle = undefined;
  const left = page.getByRole('region', { name: 'Saving of t' });
  await button(left, 'Check again').click();
  await see(left, 't now has 3 rows');
  expect(await stored()).toEqual([1, 2, 7]);

  // The doubt is over, so the same write is a new one.
  await link(page, 'SQL').click();
  await button(left, 'Dismiss').click();
  await openSave(page, 't', 'append');
  await button(page, 'Save').click();
  await see(page, 't now has 4 rows');
});

test('a write in doubt that is made again from a new dialog is stored once, and settles the first', async () => {
  const { page, line, stored } = await withAppendInDoubt();
  await button(page, 'Close').click();
  line.handle = undefined;
  await openSave(page, 't', 'append');
  await button(page, 'Save').click();
  await see(page.getByRole('region', { name: 'Saving of t', includeHidden: true }), 't now has 3 rows');
  expect(await stored()).toEqual([1, 2, 7]);
});

test('checking an import again does not bring back a dataset that was purged meanwhile', async () => {
  const { agent, visit } = await browser.newTenant(server);
  const page = await visit('datasets');
  const line = await intercept(page, 'remember_dataset', loseReply);
  await drop(page, 'private.csv', 'n\n1\n');
  await button(page, 'Import').click();
  await giveUpWaiting(page);
  await agent.call('forget_dataset', { name: 'private', purge: true });
  line.handle = undefined;
  await button(page, 'Check again').click();
  await see(page, /has been purged|now has/);
  expect((await agent.call('list_memory')).datasets).toEqual([]);
});

test('an edit and a rename that were in doubt end as they would have', async () => {
  const page = await (await withTable()).visit('datasets/t?tab=schema');
  const line = await intercept(page, 'update_dataset');
  for (const [opener, name] of [
    ['Rename n', 'm'],
    ['Change name', 'u'],
  ]) {
    line.handle = loseReply;
    await button(page, opener).click();
    await page.getByLabel('New name').fill(name);
    await button(page, 'Rename').click();
    await giveUpWaiting(page);
    line.handle = undefined;
    await button(page, 'Check again').click();
    await (name === 'm' ? button(page, 'Undo') : page.getByRole('heading', { name, exact: true })).waitFor();
  }
});

test('the values that a message suggests are taken by button', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('t', [{ id: 1, amount: 2 }]);
  const page = await visit('datasets/t');
  await drop(page, 'more.csv', 'id,"Amount, EUR"\n2,3\n');
  await button(page, '"Amount, EUR" = "amount"').click();
  await expect.poll(() => cellsOf(page, 'First rows')).toEqual([['2', '3']]);
});

test('a write goes on when its dialog is closed, and its failure or success is shown', async () => {
  const page = await (await withTable()).visit('datasets');
  const { release, sent } = await holdBack(page, 'remember_dataset');
  for (const [at, name] of ['t.csv', 'u.csv'].entries()) {
    await drop(page, name, 'n\n3\n');
    await button(page, 'Import').click();
    await expect.poll(() => sent).toHaveLength(at + 1);
    await page.keyboard.press('Escape');
    await see(page.getByRole('region', { name: `Import of ${name}` }), 'Storing the rows');
  }
  release();
  await see(page.getByRole('region', { name: 'Import of t.csv' }).getByRole('alert'), 'already');
  await see(page.getByRole('region', { name: 'Import of u.csv' }), 'u now has 1 row');
  await expect.poll(() => cellsOf(page, 'Datasets')).toHaveLength(2);
  await expectPlainWords(page);
});

test('a cancel that comes too late shows what was stored, and one in time stores nothing', async () => {
  const { agent, visit, stored } = await withTable();
  const page = await visit('sql');
  await runSql(page, 'SELECT 7 AS n');
  await page.getByRole('table', { name: 'Result' }).waitFor();
  const { release } = await holdBack(page, 'derive_dataset');
  await openSave(page, 't', 'append');
  await button(page, 'Save').click();
  await button(page, 'Cancel').click();
  await see(page, 'Cancelling');
  release();
  await see(page, 't now has 3 rows');
  expect(await stored()).toEqual([1, 2, 7]);

  await page.goto(
    `${server.url}/#/sql?sql=SELECT count(*) AS n FROM range(10000000) a(x), range(10000000) b(y) WHERE x * y = -1`,
  );
  await openSave(page, 'slow', 'create');
  await button(page, 'Save').click();
  await button(page, 'Cancel').click();
  await see(page.getByRole('alert'), 'cancelled');
  expect((await agent.call('check_job')).jobs[0]).toMatchObject({ name: 'slow', status: 'cancelled' });
});

test('a second file starts clean, and a replace is asked for', async () => {
  const { visit, stored } = await withTable();
  const page = await visit('datasets');
  await drop(page, 'first.csv', 'n\n5\n6\n');
  await page.getByLabel('Dataset name').fill('T');
  await page.getByText('Import options').click();
  await page.getByLabel('Rows below').fill('1');
  await button(page, 'Import').click();
  await button(page, 'Replace instead').click();
  await button(page, 'Import').click();
  await see(page, 'the place of its 2 rows');
  await button(page, 'Keep them').click();
  expect(await stored()).toEqual([1, 2]);
  await button(page, 'Import').click();
  await button(page, 'Replace').click();
  await see(page, 't now has 1 row');

  await drop(page, 'second.csv', 'n\n8\n9\n');
  await button(page, 'Import').click();
  await see(page, 'second now has 2 rows');
  expect([await stored(), await stored('second')]).toEqual([[5], [8, 9]]);
});

test('a workbook is seen before it is stored, and its faults are mended by button', async () => {
  const { agent, visit } = await browser.newTenant(server);
  const page = await visit('datasets');
  const sheets = {
    Days: [
      ['day', 'qty'],
      ['01/02/2024', 1],
    ],
    Stock: [
      ['item', 'price'],
      ['nut', 1.5],
    ],
  };
  await drop(page, 'book.xlsx', await workbookOf(sheets));
  await see(page.getByRole('alert'), 'ambiguous');
  await expectPlainWords(page);
  await page.getByLabel('Sheet', { exact: true }).selectOption('Stock');
  await expect.poll(() => cellsOf(page, 'First rows')).toEqual([['nut', '1.5']]);
  await page.getByLabel('Sheet', { exact: true }).selectOption('Days');
  await button(page, 'Day, month, year').click();
  await expect.poll(() => cellsOf(page, 'First rows')).toEqual([['2024-02-01', '1']]);
  await page.getByRole('columnheader', { name: 'day date' }).waitFor();
  expect((await agent.call('list_memory')).datasets).toEqual([]);

  await page.getByLabel('Dataset name').fill('My Sales 2026');
  await see(page, 'It will be named my_sales_2026');
  await button(page, 'Import').click();
  await see(page, 'my_sales_2026 now has 1 row');
  expect(await agent.rows('SELECT * FROM my_sales_2026')).toEqual([['2024-02-01', 1]]);
});

test('an export may leave formulas as they are, and a dead link says so', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('t', [{ text: '=1+1' }]);
  const page = await visit('datasets/t');
  await button(page, 'Export').click();
  await button(page, 'Write the file').click();
  await see(page, 'were escaped');
  await expectPlainWords(page);
  await page.getByLabel('Escape text').uncheck();
  await button(page, 'Write the file').click();
  await link(page, 'Download').waitFor();
  await skipTime(page, 2 * 3_600_000);
  await link(page, 'Download').click();
  await see(page.getByRole('alert'), 'expired');
  await button(page, 'Write it again').click();
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Download').click()]);
  expect(await readFile(await download.path(), 'utf8')).toMatch(/^=1\+1/m);

  await agent.call('forget_dataset', { name: 't', purge: true });
  await link(page, 'Download').click();
  await see(page.getByRole('alert'), 'has been removed');
});
