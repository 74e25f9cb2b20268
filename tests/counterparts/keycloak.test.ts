import { writeFile } from 'node:fs/promises';
import { UnauthorizedError } from '@modelcontextprotocol/client';
import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { listenForRedirect } from '../../src/cli/login/redirect.ts';
import { loginPath, readLogin } from '../../src/cli/login/saved.ts';
import { cistern, cisternJson, inline, newFolder } from '../cli/processes.ts';
import { button, link, see, useBrowser } from '../console/support/browser.ts';
import { logIn, selfRegisteringClient } from '../support/oauth-clients.ts';
import { runCommand, startCistern } from '../support/server.ts';
import { PASSWORD, startKeycloak } from './support/keycloak.ts';
import { installPythonClient, runScenario } from './support/python-client.ts';

/** The first run downloads Java and Keycloak. */
const SET_UP_MS = 900_000;

const browser = useBrowser();
let keycloak = null;
let server = null;

beforeAll(async () => {
  keycloak = await startKeycloak();
  server = await startCistern({
    CISTERN_AUTH: 'oauth',
    CISTERN_OAUTH_ISSUER: keycloak.issuer,
    CISTERN_CONSOLE_CLIENT_ID: 'cistern-console',
    CISTERN_TOOLSETS: 'datasets,audit',
  });
  await keycloak.followGuide(server.url);
}, SET_UP_MS);
afterAll(() => Promise.all([server?.close(), keycloak?.close()]));

async function enterPassword(page, user) {
  await page.getByLabel('Username').fill(user.name);
  await page.getByLabel('Password', { exact: true }).fill(PASSWORD);
  await button(page, 'Sign In').click();
}

/** A client that registered itself needs the user's consent too. */
const approvingAs = (user) => async (url) => {
  const page = await browser.open(String(url));
  await enterPassword(page, user);
  await button(page, 'Yes').click();
};

const cisternScopes = (token) =>
  decodeJwt(token)
    .scope.match(/cistern:\w+/g)
    ?.sort() ?? [];

async function connectAs(user) {
  const redirect = await listenForRedirect(0);
  onTestFinished(redirect.close);
  const { kept, newClient, newTransport } = selfRegisteringClient(server.url, redirect);
  const first = newTransport();
  await expect(newClient().connect(first)).rejects.toThrow(UnauthorizedError);
  await approvingAs(user)(kept.page);
  await first.finishAuth(await redirect.answer(AbortSignal.timeout(60_000)));
  const client = newClient();
  await client.connect(newTransport());
  onTestFinished(() => client.close());
  const call = async (name, args = {}) => (await client.callTool({ name, arguments: args })).structuredContent;
  return { kept, call };
}

test('the doctor finds nothing missing', async () => {
  const { stdout } = await runCommand(server.env, ['doctor']);
  expect(stdout).toContain(`${keycloak.issuer} has signing keys, PKCE with S256 and client registration`);
});

describe('a client that registers itself', () => {
  test('gets a token for this server, writes as its subject, and renews the token', async () => {
    const user = await keycloak.addUser({ role: 'cistern-write' });
    const { kept, call } = await connectAs(user);
    expect(decodeJwt(kept.tokens.access_token)).toMatchObject({ aud: `${server.url}/mcp`, sub: user.id });
    expect(cisternScopes(kept.tokens.access_token)).toEqual(['cistern:read', 'cistern:write']);
    expect(await call('remember_dataset', inline('t', [{ n: 1 }]))).toMatchObject({ tenant: user.id });

    kept.tokens.access_token = 'refused';
    expect(await call('list_memory')).toMatchObject({ datasets: [{ name: 't' }] });
  });

  test('reads for a reader, and cannot write though it asked to', async () => {
    const { kept, call } = await connectAs(await keycloak.addUser({ role: 'cistern-read' }));
    expect(kept.page.searchParams.get('scope')).toContain('cistern:write');
    expect(cisternScopes(kept.tokens.access_token)).toEqual(['cistern:read']);
    await expect(call('remember_dataset', inline('t', [{ n: 1 }]))).rejects.toThrow(/Unauthorized|scope/);
    expect(await call('list_memory')).toMatchObject({ datasets: [] });
  });

  test("lacks the realm's default scopes, and cannot step up to admin", async () => {
    const { kept, call } = await connectAs(await keycloak.addUser({ role: 'cistern-admin' }));
    const registered = await keycloak.administer(`/main/clients/${kept.client.client_id}`);
    expect(registered.defaultClientScopes).toEqual(['basic']);

    await call('remember_dataset', inline('t', [{ n: 1 }]));
    await expect(call('forget_dataset', { name: 't', purge: true })).rejects.toThrow(UnauthorizedError);
    const answer = await fetch(kept.page, { redirect: 'manual' });
    expect(answer.headers.get('location')).toContain('error=invalid_scope');
  });

  test('is refused if it would send the user to a host that is not listed', async () => {
    const { newClient, newTransport } = selfRegisteringClient(server.url, { url: 'https://other.example/callback' });
    await expect(newClient().connect(newTransport())).rejects.toThrow('Trusted Hosts');
  });

  test('is refused if it brings a mapper that Keycloak would allow by default', async () => {
    const mapper = {
      name: 'own',
      protocol: 'openid-connect',
      protocolMapper: 'oidc-usermodel-property-mapper',
      config: { 'user.attribute': 'firstName', 'claim.name': 'groups', 'access.token.claim': 'true' },
    };
    const response = await fetch(`${keycloak.issuer}/clients-registrations/default`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ redirectUris: ['http://127.0.0.1/callback'], protocolMappers: [mapper] }),
    });
    expect([response.status, await response.text()]).toEqual([403, expect.stringContaining('Protocol Mapper Types')]);
  });

  test('may be the Python client', async () => {
    const user = await keycloak.addUser({ role: 'cistern-write' });
    const request = { scenario: 'remember', url: `${server.url}/mcp`, oauth: true };
    const written = await runScenario(await installPythonClient(), request, approvingAs(user));
    expect(written).toMatchObject({ tenant: user.id, row_count: 2 });
  });
});

describe('cistern login', () => {
  async function logInAs(user, flags = [], visit = approvingAs(user)) {
    const folder = await newFolder();
    const outcome = await logIn(folder, ['--url', server.url, ...flags], visit);
    return { folder, path: loginPath(folder, server.url), ...outcome };
  }

  test('signs an admin in, renews the login, and forgets it', async () => {
    const user = await keycloak.addUser({ role: 'cistern-admin' });
    const { folder, path, lastLine } = await logInAs(user, ['--scope', 'admin']);
    expect(lastLine).toContain(`as tenant "${user.id}"`);
    const first = await readLogin(path);
    await writeFile(path, JSON.stringify({ ...first, refreshAt: 1 }));
    expect(await cisternJson(folder, ['ls', '--url', server.url])).toMatchObject({ datasets: [] });
    const { access_token: renewed } = (await readLogin(path)).tokens;
    expect(renewed).not.toBe(first.tokens.access_token);
    expect(cisternScopes(renewed)).toEqual(['cistern:admin', 'cistern:read', 'cistern:write']);

    await cistern(folder, ['login', '--url', server.url, '--forget']);
    expect((await cistern(folder, ['ls', '--url', server.url])).stderr).toContain('unauthenticated');
  });

  test("as the guide's client, gives a writer who asks for admin no more than write", async () => {
    const user = await keycloak.addUser({ role: 'cistern-write' });
    const visit = async (url) => enterPassword(await browser.open(url), user);
    const { path } = await logInAs(user, ['--scope', 'admin', '--client-id', 'cistern-cli'], visit);
    expect(cisternScopes((await readLogin(path)).tokens.access_token)).toEqual(['cistern:read', 'cistern:write']);
  });

  test('tells a user with no role that the token is not for this server', async () => {
    expect(await logInAs(await keycloak.addUser({}))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('audience'),
    });
  });
});

describe('the console', () => {
  async function signIn(user) {
    const page = await browser.open(`${server.url}/#/datasets`);
    await button(page, 'Sign in').click();
    await enterPassword(page, user);
    return page;
  }

  test("shows a writer their agent's data, renews its token, and signs out", async () => {
    const user = await keycloak.addUser({ role: 'cistern-write' });
    await (await connectAs(user)).call('remember_dataset', inline('cities', [{ n: 1 }]));
    const page = await signIn(user);
    await button(page, 'Upload a file').waitFor();

    const renewal = page.waitForResponse((response) => /grant_type=refresh_token/.test(response.request().postData()));
    await page.clock.setSystemTime(Date.now() + 3_600_000);
    await page.reload();
    expect((await renewal).status()).toBe(200);
    await link(page, 'cities').waitFor();

    await button(page, 'Sign out').click();
    await see(page, 'You have signed out');
  });

  test('is read only for a reader who asks to write', async () => {
    const page = await signIn(await keycloak.addUser({ role: 'cistern-read' }));
    await see(page.getByRole('banner'), 'Read only');
    expect(await button(page, 'Upload a file').count()).toBe(0);
  });
});

test("a group chooses the tenant, for a client that lacks the realm's default scopes", async () => {
  await keycloak.administer('/main/groups', { name: 'finance' });
  await server.restart({ settings: { CISTERN_TENANCY: 'map', CISTERN_TENANT_MAP: 'group:finance=books' } });
  onTestFinished(() => server.restart());
  const { call } = await connectAs(await keycloak.addUser({ role: 'cistern-write', groups: ['finance'] }));
  expect(await call('remember_dataset', inline('t', [{ n: 1 }]))).toMatchObject({ tenant: 'books' });
});
