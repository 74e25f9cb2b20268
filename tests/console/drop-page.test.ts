import { expect, test } from 'vitest';
import { Links } from '../../src/store/links.ts';
import { useCistern } from '../support/server.ts';
import { expectNoMarkup, expectNoSidewaysScroll, MARKUP, PHONE, see, useBrowser } from './support/browser.ts';

const LINK_KEY = 'a-key-for-this-test-of-32-letters';
const server = useCistern({ CISTERN_UPLOAD_PART_MB: '1', CISTERN_SIGNING_KEY: LINK_KEY });
const browser = useBrowser();

const choose = (page, name, text) =>
  page.locator('input').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) });
const put = (url, body) => fetch(url, { method: 'PUT', body });

async function start(args = {}) {
  const agent = await server.agent();
  const upload = await agent.call('start_large_upload', { name: 'guess.csv', ...args });
  const source = { kind: 'upload_handle', handle: upload.upload_handle };
  const page = await browser.open(upload.browser_url, PHONE);
  const waiting = page.locator('#waiting');
  return { agent, upload, page, waiting, remember: () => agent.call('remember_dataset', { name: 't', source }) };
}

test('the page names the file that waits, until another replaces it or the agent stores it', async () => {
  const { agent, page, waiting, remember } = await start();
  expect(await waiting.isVisible()).toBe(false);
  await choose(page, '売上 März.csv', 'n\n1\n');
  await see(waiting, '売上 März.csv');
  await page.reload();
  expect(await waiting.innerText()).toMatch(/is waiting\s+売上 März\.csv\s+4 B\s.*replaces it/s);

  await choose(page, 'empty.csv', '');
  await see(page, 'That file is empty');
  await see(waiting, '売上 März.csv');
  const odd = `'">${MARKUP}.csv`;
  await choose(page, odd, 'n\n22\n');
  await see(waiting, odd);
  await page.reload();
  await see(waiting, odd);
  await expectNoMarkup(page);
  await expectNoSidewaysScroll(page);

  await remember();
  expect(await agent.rows('SELECT n FROM t')).toEqual([[22]]);
  await page.evaluate(() => dispatchEvent(new Event('focus')));
  await see(page, 'Your agent has stored its file');
});

test('a file that came by another link waits without a name, and one in parts only when it is whole', async () => {
  const { upload, page, waiting } = await start({ size_bytes: 2 ** 20 + 1 });
  await put(upload.part_urls[1], 'x');
  await page.reload();
  expect(await waiting.isVisible()).toBe(false);
  await put(upload.part_urls[0], 'x'.repeat(2 ** 20));
  await page.reload();
  expect(await waiting.innerText()).toMatch(/is waiting\s+1\.0 MB/);

  await choose(page, 'dropped.csv', 'n\n1\n');
  await see(waiting, 'dropped.csv');
  await put(upload.presigned_url, 'n\n123\n');
  await page.reload();
  expect(await waiting.innerText()).toMatch(/is waiting\s+6 B/);
});

test('an expired link says that its file waits only for as long as it does', async () => {
  const { upload, page, remember } = await start();
  await put(upload.browser_url, 'n\n1\n');
  const links = new Links(LINK_KEY);
  await page.goto(server.url + links.sign('PUT', new URL(upload.browser_url).pathname, -10));
  expect(await page.getByRole('main').innerText()).toMatch(/has expired.*still waiting/s);
  await remember();
  await page.reload();
  expect(await page.getByRole('main').innerText()).toMatch(/has expired\.\s+To send a file/);
});
