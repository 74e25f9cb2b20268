import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startEntraStandIn, startIssuer } from '../support/issuer.ts';
import { useCistern } from '../support/server.ts';
import { button, cellsOf, link, see, useBrowser } from './support/browser.ts';
import { startProxy } from './support/proxy.ts';

const OPERATOR_TOKEN = 'an-operator-token-for-tests';
const issuer = await startIssuer();
afterAll(() => issuer.close());
const browser = useBrowser();

const storedIn = (page, storage) => page.evaluate((name) => JSON.stringify(window[name]), storage);

async function upload(page) {
  await button(page, 'Upload a file').click();
  const file = { name: 'cities.csv', mimeType: 'text/csv', buffer: Buffer.from('city,people\nLeeds,5\n') };
  await page.getByLabel('File', { exact: true }).setInputFiles(file);
  await button(page, 'Import').click();
}

/** By itself, oidc-provider takes no registration from a browser, and no token request from any origin. */
function allowConsole({ provider }, server, mayRegister = () => true) {
  provider.use(async (context, next) => {
    if (context.path === '/reg' && !mayRegister()) return next();
    context.set({ 'access-control-allow-origin': server.url, 'access-control-allow-headers': 'content-type' });
    delete context.headers.origin;
    if (context.method === 'OPTIONS') context.status = 204;
    else await next();
  });
}

/** With no `user`, the visitor declines. */
function signingIn({ url }, server) {
  return async (route, user?, access = 'write') => {
    const page = await browser.open(`${server.url}/#/${route}`);
    await page.route(`${url}/auth?*`, (visit) =>
      visit.continue({ headers: { ...visit.request().headers(), ...(user && { 'x-user': user }) } }),
    );
    await page.getByLabel('Access').selectOption(access);
    await button(page, 'Sign in').click();
    return page;
  };
}

describe('behind a proxy', () => {
  const secret = 'a-secret-for-this-test';
  const server = useCistern({ CISTERN_AUTH: 'proxy', CISTERN_PROXY_SECRET: secret, CISTERN_TOOLSETS: 'datasets' });

  test("the console works under a path as the proxy's user, and names a toolset that is off", async () => {
    const proxy = await startProxy(server.url, { 'x-cistern-proxy-secret': secret, 'x-cistern-tenant': 'acme' });
    onTestFinished(proxy.close);
    const page = await browser.open(`${proxy.url}/`);
    await see(page.getByRole('banner'), 'acme');
    await upload(page);
    await link(page, 'Open the dataset').click();
    await expect.poll(() => cellsOf(page, 'Preview')).toEqual([['Leeds', '5']]);
    await link(page, 'Tiers').click();
    await see(page, 'The tiers toolset is off');
    await link(page, 'Audit').click();
    await see(page, 'The audit toolset is off');
  });

  test('a reader sees their access, and is offered no write', async () => {
    const headers = { 'x-cistern-proxy-secret': secret };
    const agent = await server.agent('readers', { headers });
    for (const name of ['t', 't', 'gone']) await agent.remember(name, [{ n: 1 }], { mode: 'append' });
    await agent.call('derive_dataset', { new_name: 'old', sql: 'SELECT * FROM t' });
    await agent.remember('t', [{ n: 2 }], { mode: 'append' });
    await agent.call('forget_dataset', { name: 'gone' });
    const proxy = await startProxy(server.url, {
      ...headers,
      'x-cistern-tenant': 'readers',
      'x-cistern-scope': 'read',
    });
    onTestFinished(proxy.close);
    const page = await browser.open(`${proxy.url}/`);
    await see(page.getByRole('banner'), 'Read only');
    const writes = /Upload|Append|Forget|name|Edit|Retype|Drop|Restore|Refresh|Bring|Save/;
    for (const [route, role, name] of [
      ['datasets', 'table', 'Datasets'],
      ['datasets?view=forgotten', 'table', 'Forgotten datasets'],
      ['datasets/old', 'table', 'Preview'],
      ['datasets/t?tab=schema', 'table', 'Schema'],
      ['datasets/t?tab=versions', 'table', 'Versions'],
      ['sql', 'button', 'Export'],
    ]) {
      await page.goto(`${proxy.url}/#/${route}`);
      await page.getByRole(role, { name, exact: true }).waitFor();
      expect(await page.getByRole('button', { name: writes }).allTextContents(), route).toEqual([]);
    }
  });

  test('a visitor who goes around the proxy is told so', async () => {
    const page = await browser.open(server.url);
    await see(page.getByRole('alert'), 'x-cistern-proxy-secret');
    expect(await page.getByRole('navigation').count()).toBe(0);
  });
});

describe('with OAuth', () => {
  const server = useCistern({ ...issuer.settings, CISTERN_OPERATOR_TOKEN: OPERATOR_TOKEN });
  let mayRegister = true;

  beforeAll(() => allowConsole(issuer, server, () => mayRegister));
  const signIn = signingIn(issuer, server);

  test('the console registers itself, signs in with PKCE, renews its token, lets only a writer edit, and signs out', async () => {
    const page = await signIn('datasets', 'ada');
    await see(page.getByRole('banner'), 'ada');
    expect(page.url()).toBe(`${server.url}/#/datasets`);
    expect(issuer.requests.find(({ path }) => path.startsWith('/auth?')).path).toContain('code_challenge_method=S256');
    await upload(page);
    await see(page, 'cities now has 1 row');

    await page.clock.setSystemTime(Date.now() + 3_600_000);
    await page.reload();
    await link(page, 'cities').waitFor();
    expect(issuer.grants).toEqual(['authorization_code', 'refresh_token']);
    expect(await storedIn(page, 'localStorage')).toBe('{}');

    await link(page, 'cities').click();
    await button(page, 'Edit rows').waitFor();
    const reader = await signIn('datasets/cities', 'ada', 'read');
    await reader.getByRole('table', { name: 'Preview' }).waitFor();
    expect(await button(reader, 'Edit rows').count()).toBe(0);

    await button(page, 'Sign out').click();
    await see(page, 'You have signed out');
    expect(await storedIn(page, 'sessionStorage')).not.toContain('Token');
  });

  test("a reader cannot read the audit trail, and needs the operator's token for that page", async () => {
    const page = await signIn('audit', 'bob', 'read');
    await see(page, 'This page needs admin access');

    await link(page, 'Operator').click();
    await page.getByLabel('Operator token').fill('wrong');
    await button(page, 'Unlock').click();
    await see(page, 'did not accept that token');
    await page.getByLabel('Operator token').fill(OPERATOR_TOKEN);
    await button(page, 'Unlock').click();
    await see(page, 'Backups are not set up');
    expect((await storedIn(page, 'localStorage')) + (await storedIn(page, 'sessionStorage'))).not.toContain(
      OPERATOR_TOKEN,
    );
  });

  test('after a sign-out nothing of the last user is in storage, in the address or behind Back', async () => {
    const page = await signIn('tiers/memories?user=secret-user&query=secret-words', 'ada');
    await link(page, 'SQL').click();
    await page.getByRole('textbox', { name: 'SQL' }).fill('SELECT secret');
    await link(page, 'Datasets').click();
    await page.getByLabel('Search datasets').fill('secret');
    await button(page, 'Sign out').click();
    await see(page, 'You have signed out');
    expect(page.url() + (await storedIn(page, 'sessionStorage'))).not.toContain('secret');
    await page.evaluate(() => history.go(-2));
    await page.waitForURL(`${server.url}/#/tiers`);

    await button(page, 'Sign in').click();
    await link(page, 'SQL').click();
    await page.getByRole('textbox', { name: 'SQL' }).waitFor();
    expect(await page.getByText('secret').count()).toBe(0);
  });

  test('a declined sign-in, and an answer that this tab did not ask for, sign nobody in', async () => {
    const page = await signIn('datasets');
    await see(page.getByRole('alert'), 'access_denied');
    await page.goto(`${server.url}/?code=planted&state=planted`);
    await see(page.getByRole('alert'), 'not started in this tab');
  });

  test('where it cannot register, it names the setting, and then signs in as that client', async () => {
    mayRegister = false;
    await see((await signIn('datasets', 'ada')).getByRole('alert'), 'CISTERN_CONSOLE_CLIENT_ID');
    const registered = await fetch(`${issuer.url}/reg`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ redirect_uris: [`${server.url}/`], token_endpoint_auth_method: 'none' }),
    });
    await server.restart({ settings: { CISTERN_CONSOLE_CLIENT_ID: (await registered.json()).client_id } });
    const page = await signIn('audit', 'ada', 'admin');
    await page.getByRole('table', { name: 'Calls' }).waitFor();
  });
});

describe('with an issuer that wants a prefix on scopes', async () => {
  const entra = await startEntraStandIn();
  afterAll(entra.close);
  const server = useCistern({ ...entra.settings, CISTERN_TOOLSETS: 'datasets' });

  test('the console asks for them so, and does not force consent', async () => {
    allowConsole(entra, server);
    const page = await signingIn(entra, server)('datasets', 'ada');
    await button(page, 'Upload a file').waitFor();
    const { searchParams } = new URL(entra.requests.find(({ path }) => path.startsWith('/auth?')).path, entra.url);
    expect(searchParams.get('scope')).toContain(`${entra.scopePrefix}cistern:write`);
    expect(searchParams.has('prompt')).toBe(false);
  });
});
