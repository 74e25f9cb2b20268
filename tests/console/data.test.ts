import { readFile } from 'node:fs/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import {
  button,
  cellsOf,
  drop,
  expectNoMarkup,
  link,
  MARKUP,
  runSql,
  see,
  tabTo,
  useBrowser,
} from './support/browser.ts';

const server = useCistern();
const browser = useBrowser();

const ORDERS = [
  { region: 'north', amount: 10 },
  { region: 'south', amount: 5 },
  { region: 'north', amount: 1 },
];
const TOTALS = 'SELECT region, sum(amount) AS total FROM orders GROUP BY region ORDER BY region';

async function withOrders() {
  const tenant = await browser.newTenant(server);
  await tenant.agent.remember('orders', ORDERS);
  return tenant;
}

test('a dropped file is imported with its warnings, and is shown and exported exactly', async () => {
  const page = await (await browser.newTenant(server)).visit('');
  await see(page, 'No datasets yet');
  await drop(page, 'Große Zahlen.csv', 'id,price\n9007199254740993,0.10\n2,12345678901234567.89\n3,4,5\n');
  await button(page, 'Import').click();
  await page.getByRole('alert').waitFor();
  await page.getByLabel('Broken rows').selectOption('skip');
  await button(page, 'Import').click();
  await see(page, 'große_zahlen now has 2 rows');
  await page.getByRole('list', { name: 'Warnings' }).waitFor();

  await link(page, 'Open the dataset').click();
  const rows = [
    ['9007199254740993', '0.10'],
    ['2', '12345678901234567.89'],
  ];
  await expect.poll(() => cellsOf(page, 'Preview')).toEqual(rows);
  await button(page, 'Export').click();
  await button(page, 'Write the file').click();
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Download').click()]);
  expect((await readFile(await download.path(), 'utf8')).trim().split(/\r?\n/)).toEqual([
    'id,price',
    ...rows.map(String),
  ]);
  expect(download.suggestedFilename()).toBe('große_zahlen.csv');
});

test('a query is mended, drawn and saved, and the lineage leads back to its source', async () => {
  const page = await (await withOrders()).visit('sql');
  await runSql(page, 'SELECT amont FROM orders');
  await see(page.getByRole('alert'), 'amount');
  await runSql(page, TOTALS);
  await expect
    .poll(() => cellsOf(page, 'Result'))
    .toEqual([
      ['north', '11'],
      ['south', '5'],
    ]);
  await button(page, 'Chart').click();
  await page.getByRole('img', { name: 'A bar chart of total by region' }).waitFor();

  await button(page, 'Save as dataset').click();
  await page.getByLabel('Dataset name').fill('totals');
  await button(page, 'Save').click();
  await link(page, 'Open the dataset').click();
  await page.getByRole('heading', { name: 'totals' }).waitFor();
  await link(page.getByRole('main'), 'Lineage').click();
  await see(page.getByRole('region', { name: 'totals' }), 'orders@1');
  await button(page.getByRole('figure'), 'orders').click();
  await link(page.getByRole('region', { name: 'orders' }), 'Open the dataset').click();
  await expect.poll(() => cellsOf(page, 'Preview')).toHaveLength(3);
});

test('a long result comes in pages', async () => {
  const page = await (await browser.newTenant(server)).visit('sql');
  await runSql(page, 'SELECT * FROM range(502) ORDER BY 1');
  await button(page, 'Next').click();
  await expect.poll(() => cellsOf(page, 'Result')).toEqual([['500'], ['501']]);
  expect(await button(page, 'Next').isDisabled()).toBe(true);
});

test('a restore makes a derived dataset stale, and a refresh rebuilds it', async () => {
  const { agent, visit } = await withOrders();
  await agent.remember('orders', [{ region: 'west', amount: 7 }], { mode: 'replace' });
  await agent.call('derive_dataset', { new_name: 'totals', sql: TOTALS });
  const page = await visit('datasets/orders?tab=versions');
  await button(page, 'Restore version 1').click();
  await button(page.getByRole('dialog'), 'Restore').click();
  await expect.poll(() => cellsOf(page, 'Versions')).toHaveLength(3);

  await link(page, 'Datasets').click();
  await page.getByLabel('Search datasets').fill('totals');
  await expect.poll(async () => (await cellsOf(page, 'Datasets')).map(([name]) => name)).toEqual(['totalsstale']);
  await link(page, 'totals').click();
  await button(page, 'Refresh').click();
  await see(page, 'Rebuilt totals');
  await expect.poll(() => cellsOf(page, 'Preview')).toContainEqual(['north', '11']);
});

test('a forgotten dataset can be brought back', async () => {
  const page = await (await withOrders()).visit('datasets/orders');
  await button(page, 'Forget').click();
  await button(page.getByRole('dialog'), 'Forget').click();
  await see(page, 'No datasets yet');
  await button(page, 'Bring it back').click();
  await expect.poll(() => cellsOf(page, 'Preview')).toHaveLength(3);
});

test('markup in a cell, a column name or a description stays text', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('odd', [{ [MARKUP]: MARKUP }, { [MARKUP]: MARKUP }], { description: MARKUP });
  const page = await visit('datasets/odd');
  await expect.poll(() => cellsOf(page, 'Preview')).toEqual([[MARKUP], [MARKUP]]);
  await page.getByRole('columnheader', { name: MARKUP }).waitFor();
  await expectNoMarkup(page);
  await link(page, 'Schema').click();
  await page.getByRole('table', { name: 'Schema' }).getByRole('cell', { name: MARKUP, exact: true }).waitFor();
  await expectNoMarkup(page);
  await link(page, 'Profile').click();
  await page.getByRole('img', { name: `The most common values of ${MARKUP}: ${MARKUP} (2)` }).waitFor();
  await expectNoMarkup(page);
  const parse = () => {
    document.body.innerHTML = '<b>';
  };
  await expect(page.evaluate(parse)).rejects.toThrow('TrustedHTML');
  await expect.poll(() => browser.faults).toEqual([expect.stringContaining('require-trusted-types-for')]);
  browser.faults.length = 0;
});

test('the keyboard alone completes, runs and saves a query', async () => {
  const page = await (await withOrders()).visit('datasets');
  const { keyboard } = page;
  await tabTo(page, link(page, 'SQL'));
  await keyboard.press('Enter');
  await tabTo(page, page.getByRole('textbox', { name: 'SQL' }));
  await keyboard.type('FROM orde');
  await page.getByRole('option', { name: 'orders' }).waitFor();
  await keyboard.type('rs SELECT max(amo');
  await page.getByRole('option', { name: 'amount' }).waitFor();
  await keyboard.type('unt)');
  await keyboard.press('Control+Enter');
  await expect.poll(() => cellsOf(page, 'Result')).toEqual([['10']]);

  await tabTo(page, button(page, 'Save as dataset'));
  await keyboard.press('Enter');
  await page.getByRole('dialog').waitFor();
  await keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await keyboard.press('Enter');
  await page.getByRole('dialog').waitFor();
  await keyboard.type('largest');
  await keyboard.press('Enter');
  await see(page, 'largest now has 1 row');
});

test('local mode switches between tenants, and the chat says how to set a provider', async () => {
  const { agent } = await withOrders();
  const page = await browser.open(server.url);
  await page.getByLabel('Search datasets').fill('private words');
  await link(page, 'Datasets').click();
  await see(page, 'No datasets yet');
  await button(page, 'Switch tenant').click();
  await page.getByRole('textbox', { name: 'Tenant' }).fill(agent.tenant);
  await button(page, 'Switch').click();
  await link(page, 'orders').waitFor();
  await page.goBack();
  await page.waitForURL(`${server.url}/#/datasets`);

  await link(page, 'Chat').click();
  await see(page, 'CISTERN_ANALYST_MODEL');
  expect(await page.getByLabel('Question').count()).toBe(0);
});

test('the theme follows the system until it is switched, and the choice outlasts a reload', async () => {
  const page = await browser.open(`${server.url}/#/nowhere`, { colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await see(page, 'There is no such page');
  const dark = await background();
  await button(page, 'Light theme').click();
  await page.reload();
  await button(page, 'Dark theme').waitFor();
  expect(await background()).not.toBe(dark);
});

describe('when every call becomes a job', () => {
  const RUNAWAY = 'SELECT count(*) FROM range(10000000) a(x), range(10000000) b(y) WHERE x + y = -1';
  beforeAll(() => server.restart({ settings: { CISTERN_JOB_AFTER_SECONDS: '0.001' } }));

  test('a query follows its job, which a new run or the jobs page cancels', async () => {
    const page = await (await browser.newTenant(server)).visit('sql');
    await runSql(page, RUNAWAY);
    await see(page, 'Running as a job');
    await runSql(page, 'SELECT 6 * 7');
    await expect.poll(() => cellsOf(page, 'Result')).toEqual([['42']]);
    await runSql(page, RUNAWAY);
    await see(page, 'Running as a job');

    await link(page, 'Jobs').click();
    const queries = async () =>
      (await cellsOf(page, 'Jobs')).filter(([tool]) => tool === 'query_memory').map(([, status]) => status);
    await expect.poll(queries).toEqual(['running', 'done', 'cancelled']);
    await button(page.getByRole('row', { name: 'query_memory running' }), 'Cancel').click();
    await expect.poll(queries).toEqual(['cancelled', 'done', 'cancelled']);
    await button(page.getByRole('row', { name: 'query_memory done' }), 'Outcome').click();
    await expect.poll(() => cellsOf(page, 'Result')).toEqual([['42']]);
  });
});
