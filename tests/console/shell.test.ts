import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import { useBrowser } from './support/browser.ts';

const server = useCistern();
const browser = useBrowser();

test('the theme follows the system until it is switched, and the choice outlasts a reload', async () => {
  const page = await browser.open(`${server.url}/#/nowhere`, { colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.getByText('There is no such page').waitFor();
  const dark = await background();
  await page.getByRole('button', { name: 'Light theme' }).click();
  await page.reload();
  await page.getByRole('button', { name: 'Dark theme' }).waitFor();
  expect(await background()).not.toBe(dark);
});
