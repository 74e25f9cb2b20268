import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import { button, cellsOf, expectPlainWords, link, see, useBrowser } from './support/browser.ts';

const server = useCistern();
const browser = useBrowser();

const firstCells = async (page, label) => (await cellsOf(page, label)).map(([first]) => first);

test('an early version is found, and is what Export, Query and Restore take', async () => {
  const { agent, visit } = await browser.newTenant(server);
  for (let n = 1; n <= 33; n++) await agent.remember('t', [{ n }], { mode: 'append' });
  const page = await visit('datasets/t?tab=versions');
  await button(page, 'Next').click();
  await expect.poll(() => firstCells(page, 'Versions')).toEqual(['Version 3', 'Version 2', 'Version 1']);
  await expectPlainWords(page);
  await link(page, 'Version 2').click();
  await see(page, 'This is version 2');
  await button(page, 'Export').click();
  await button(page, 'Write the file').click();
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Download').click()]);
  expect((await readFile(await download.path(), 'utf8')).trim().split(/\s+/)).toEqual(['n', '1', '2']);
  await button(page, 'Close').click();

  await link(page, 'Query').click();
  await page.getByRole('textbox', { name: 'SQL' }).waitFor();
  await button(page, 'Run').click();
  await expect.poll(() => firstCells(page, 'Result')).toEqual(['1', '2']);
  await page.goBack();
  await button(page, 'Restore version 2').click();
  await button(page.getByRole('dialog'), 'Restore').click();
  await button(page, 'Edit rows').waitFor();
  expect(await agent.rows('SELECT * FROM t')).toEqual([[1], [2]]);
});

test('the pages of a dataset are of one version, whatever is written meanwhile', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.call('derive_dataset', { new_name: 't', sql: 'SELECT * FROM range(102) r(n)' });
  const page = await visit('datasets/t');
  await see(page, 'Rows 1–100 of 102');
  await agent.call('update_dataset', { name: 't', delete_where: 'n < 50' });
  await button(page, 'Next').click();
  await expect.poll(() => firstCells(page, 'Preview')).toEqual(['100', '101']);
});

test('bringing back never touches a namesake, and Back offers no second try', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('t', [{ n: 1 }]);
  await agent.call('forget_dataset', { name: 't' });
  const page = await visit('datasets?forgotten=t');
  await button(page, 'Bring it back').waitFor();
  for (const n of [2, 3]) await agent.remember('t', [{ n }], { mode: 'append' });
  await button(page, 'Bring it back').click();
  await see(page.getByRole('alert'), 'has the name "t" now');
  await link(page, 'Open that dataset').click();
  await button(page, 'Change name').click();
  await page.getByLabel('New name').fill('Newer one');
  await button(page, 'Rename').click();
  await page.getByRole('heading', { name: 'newer_one' }).waitFor();
  await expect.poll(() => firstCells(page, 'Preview')).toEqual(['2', '3']);

  await link(page, 'Datasets').click();
  await link(page, 'Forgotten').click();
  await button(page, 'Bring it back').click();
  await expect.poll(() => firstCells(page, 'Preview')).toEqual(['1']);
  await page.goBack();
  await see(page, 'Nothing to bring back');
});

test('a forgotten source is named, offers no refresh, and is not its namesake in the lineage', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('source', [{ n: 1 }]);
  await agent.call('derive_dataset', { new_name: 'made', sql: 'SELECT * FROM source' });
  await agent.call('forget_dataset', { name: 'source' });
  const page = await visit('datasets/source');
  await see(page, 'source is forgotten');
  await agent.remember('source', [{ n: 2 }]);
  await page.goto(`${server.url}/#/datasets/made`);
  await see(page, '"source", which was forgotten');
  await page.getByRole('table', { name: 'Preview' }).waitFor();
  expect(await button(page, 'Refresh').count()).toBe(0);
  expect(await page.getByText('has changed').count()).toBe(0);
  await expectPlainWords(page);
  await link(page.getByRole('main'), 'Lineage').click();
  const nodes = () => page.locator('figcaption button').allTextContents();
  await expect.poll(nodes).toEqual(['made', 'source (forgotten)']);
});

test('an edit that blocks a refresh can be given up', async () => {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('source', [{ n: 3 }]);
  await agent.call('derive_dataset', { new_name: 'made', sql: 'SELECT * FROM source' });
  for (const [name, n] of [
    ['made', 7],
    ['source', 8],
  ])
    await agent.call('update_dataset', { name, set: { n }, where: 'n = 3', expect_rows: 1 });
  const page = await visit('datasets/made');
  await button(page, 'Refresh').click();
  await link(page, 'Show its steps').click();
  await expectPlainWords(page);
  await button(page, 'Refresh without it').click();
  await button(page.getByRole('dialog'), 'Refresh').click();
  await expect.poll(() => agent.rows('SELECT * FROM made')).toEqual([[8]]);
});

test('the list keeps its search on Back', async () => {
  const { agent, visit } = await browser.newTenant(server);
  for (const name of ['apples', 'pears']) await agent.remember(name, [{ n: 1 }]);
  const page = await visit('datasets');
  await page.getByLabel('Search datasets').pressSequentially('pea ');
  await expect.poll(() => firstCells(page, 'Datasets')).toEqual(['pears']);
  await link(page, 'pears').click();
  await button(page, 'Edit rows').waitFor();
  await page.goBack();
  await expect.poll(() => firstCells(page, 'Datasets')).toEqual(['pears']);
  expect(await page.getByLabel('Search datasets').inputValue()).toBe('pea ');
});
