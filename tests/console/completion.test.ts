import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCommand, useCistern } from '../support/server.ts';
import { button, cellsOf, see, useBrowser } from './support/browser.ts';

const server = useCistern();
const browser = useBrowser();

async function openEditor() {
  const { agent, visit } = await browser.newTenant(server);
  await agent.remember('orders', [{ id: 1, 'Order "ID"': 2, qualify: 3, '2024': 4, 売上: 5 }]);
  await agent.remember('customers', [{ city: 'Leeds', credit: 1 }]);
  const page = await visit('sql');
  const editor = page.getByRole('textbox', { name: 'SQL' });
  const labels = () => page.locator('.cm-completionLabel').allTextContents();
  return {
    agent,
    page,
    text: async () => (await editor.locator('.cm-line').allTextContents()).join('\n'),
    offers: (expected) => expect.poll(async () => (await labels()).sort()).toEqual(expected),
    /** Replaces the text, and types `typed` where it has a `|`. */
    async write(text, typed) {
      await editor.press('Control+a');
      await page.keyboard.insertText(text.replace('|', ''));
      for (const _ of text.split('|')[1] ?? '') await page.keyboard.press('ArrowLeft');
      await page.keyboard.press('Escape');
      await page.keyboard.type(typed);
    },
    choose: (name) => page.getByRole('option').filter({ hasText: name }).click(),
  };
}

test('Enter is a new line, unless an entry was chosen', async () => {
  const { page, text, write, offers } = await openEditor();
  await write('select ', 'id');
  await page.getByRole('option', { name: 'IDENTITY' }).waitFor();
  await page.keyboard.press('Enter');
  await page.keyboard.type('from cus');
  await offers(['customers']);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  expect(await text()).toBe('select id\nfrom customers');
});

test("tables follow JOIN, and an alias gives only its table's columns, quoted as they need", async () => {
  const { page, text, write, offers, choose } = await openEditor();
  await write('FROM customers JOIN ', 'c');
  await offers(['customers']);
  await write('SELECT | FROM orders o, customers AS c', 'c.');
  await offers(['city', 'credit']);

  for (const [typed, entry, written, value] of [
    ['o.', 'qualify', 'o."qualify"', '3'],
    ['o.', '2024', 'o."2024"', '4'],
    ['売', '売上', '"売上"', '5'],
    ['o."Order ', 'Order', 'o."Order ""ID"""', '2'],
  ]) {
    await write('SELECT | FROM orders o', typed);
    await choose(entry);
    expect(await text()).toBe(`SELECT ${written} FROM orders o`);
    await page.keyboard.press('Control+Enter');
    await expect.poll(() => cellsOf(page, 'Result')).toEqual([[value]]);
  }
});

test('a reference table is completed with its schema, and a version has its own columns', async () => {
  const file = join(server.dataDir, 'prices.csv');
  await writeFile(file, 'sku,price\nA,1\n');
  await runCommand(server.env, ['reference', 'load', 'ref_market.prices', file]);
  const { agent, write, offers } = await openEditor();
  await agent.remember('customers', [{ town: 'York' }], { mode: 'replace' });
  await write('FROM ', 'ref_market.');
  await offers(['prices']);
  await write('FROM ref_market.prices WHERE ', 'ref_market.prices.');
  await offers(['price', 'sku']);
  await write('FROM "customers@1" c WHERE ', 'c.');
  await offers(['city', 'credit']);
});

test('a dataset is known as soon as it is saved, replaced or stored by an agent', async () => {
  const { agent, page, write, offers } = await openEditor();
  // Time stands still, so that nothing is learnt merely because an answer grew old.
  await page.clock.setFixedTime(Date.now());
  await write('SELECT 1 AS one FROM ', 'orders');
  await offers(['orders']);
  await page.keyboard.press('Control+Enter');
  await button(page, 'Save as dataset').click();
  await page.getByLabel('Dataset name').fill('saved');
  await button(page, 'Save').click();
  await see(page, 'saved now has 1 row');
  await page.keyboard.press('Escape');
  await write('SELECT | FROM saved s', 's.');
  await offers(['one']);

  await agent.remember('saved', [{ two: 2 }], { mode: 'replace' });
  await page.keyboard.press('Control+Space');
  await offers(['two']);
  await agent.remember('zebras', [{ n: 1 }]);
  await write('SELECT * FROM ', 'z');
  await offers(['zebras']);
});

test('a dataset beyond the first page is found, without a call for each letter', async () => {
  const { agent, page, write, offers } = await openEditor();
  await agent.remember('zebra_crossings', [{ stripes: 1 }]);
  const searches = [];
  await page.route('**/list_memory', (route) => {
    const { search } = route.request().postDataJSON();
    if (!search) return route.fulfill({ json: { datasets: [{ name: 'aardvarks' }], next_cursor: 'after:aardvarks' } });
    searches.push(search);
    return route.continue();
  });
  await write('FROM ', 'z');
  await offers(['zebra_crossings']);
  await page.keyboard.type('ebra_crossings', { delay: 20 });
  expect(searches).toEqual(['z']);
  await page.keyboard.type(' z WHERE z.');
  await offers(['stripes']);
});

test('typing goes on when the names cannot be read', async () => {
  const { page, text, write } = await openEditor();
  await page.route('**/list_memory', (route) => route.abort());
  await write('FROM orders ', 'sel');
  await page.getByRole('option', { name: 'SELECT' }).waitFor();
  await page.keyboard.type('ect id');
  expect(await text()).toBe('FROM orders select id');
  expect(await page.getByRole('alert').count()).toBe(0);
});
