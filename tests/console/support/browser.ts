import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';

const DESKTOP = { viewport: { width: 1024, height: 720 } };
export const PHONE = { viewport: { width: 375, height: 720 } };

/** Text that would add an element, and run a script, if it were ever read as markup. */
export const MARKUP = '<img src=x onerror=alert(1)><b id=injected>';

/** The first three start processes for every window. The flag replaces Playwright's, from which the rest come. */
const UNWANTED_FEATURES = [
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'SpareRendererForSitePerProcess',
  'AimEnabled',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
];

const QUIET = [
  `--disable-features=${UNWANTED_FEATURES}`,
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

function findChromium() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium'));
  const found = candidates.find((path) => existsSync(path));
  if (!found) throw new Error("The console's tests need `chromium` on PATH.");
  return found;
}

/** One Chromium for a file. A page error, an alert or a breach of the content security policy fails the test. */
export function useBrowser() {
  let browser = null;
  const faults = [];
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  /** A Playwright page in a fresh profile. `tenant` is the one chosen in local mode; the rest are context options. */
  async function open(url, { tenant, ...options } = {}) {
    const context = await browser.newContext({ ...DESKTOP, reducedMotion: 'reduce', ...options });
    context.setDefaultTimeout(60_000);
    await context.exposeFunction('reportViolation', (text) => faults.push(text));
    await context.addInitScript((chosen) => {
      addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI, sourceFile }) => {
        // Chromium itself, with no script, tries to keep the colour of editor text that is typed over.
        if (violatedDirective === 'style-src-attr' && !sourceFile) return;
        window.reportViolation(`${violatedDirective} blocked ${blockedURI} in ${sourceFile}`);
      });
      if (chosen && location.host && !sessionStorage['cistern.tenant']) sessionStorage['cistern.tenant'] = chosen;
    }, tenant);
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
    page.on('dialog', (dialog) => {
      if (dialog.type() !== 'beforeunload') faults.push(`A dialog opened: ${dialog.message()}`);
      return dialog.accept();
    });
    await page.goto(url);
    return page;
  }

  /** A new tenant on a server in local mode: its MCP client, and a way to open the console as it at a hash route. */
  async function newTenant(server) {
    const agent = await server.agent(`tenant-${randomUUID().slice(0, 8)}`);
    return {
      agent,
      visit: (route, options = {}) => open(`${server.url}/#/${route}`, { tenant: agent.tenant, ...options }),
    };
  }

  return { open, newTenant, faults };
}

/** The text of each cell of a table's body, for `expect.poll`. */
export function cellsOf(page, label) {
  return page
    .getByRole('table', { name: label, exact: true })
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => Array.from(row.cells, (cell) => cell.textContent)));
}

export async function expectNoMarkup(page) {
  expect(await page.locator('#injected, img[src=x]').count()).toBe(0);
}

export async function expectNoSidewaysScroll(page) {
  const excess = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
  expect(await page.evaluate(excess), page.url()).toBe(0);
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const link = (scope, name) => scope.getByRole('link', { name, exact: true });

/** Waits until the text is on view. */
export const see = (scope, text) => scope.getByText(text).first().waitFor();

export async function runSql(page, sql) {
  await page.getByRole('textbox', { name: 'SQL' }).press('Control+a');
  await page.keyboard.insertText(sql);
  // Not a click, since the list of completions may have opened over the button.
  await button(page, 'Run').press('Enter');
}

/** Presses Tab until the target has the focus. */
export async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; presses < 40; presses++) {
    if (await target.evaluate((element) => element.matches(':focus'))) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`The keyboard does not reach ${target}`);
}

/** Drops a file on the page. `content` is text or bytes. */
export async function drop(page, name, content) {
  await page
    .getByRole('button', { name: /^(Upload|Append) a file$/, includeHidden: true })
    .waitFor({ state: 'attached' });
  await page.evaluate(
    (file) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(file.bytes)], file.name));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
    },
    { name, bytes: [...Buffer.from(content)] },
  );
}

/** Fails if the page tells a person of tools, arguments or options by the names that programs use. */
export async function expectPlainWords(page) {
  expect(await page.locator('body').innerText()).not.toMatch(
    /\b[a-z]+_(dataset|memory|job|upload|key|id|rows|steps)\b|options\.|\b(Pass|Call) |call again|offset \d/,
  );
}
