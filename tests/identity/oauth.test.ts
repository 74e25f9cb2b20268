import { readFile, stat, writeFile } from 'node:fs/promises';
import { UnauthorizedError } from '@modelcontextprotocol/client';
import { UnsecuredJWT } from 'jose';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { accessToken } from '../../src/cli/login/access-token.ts';
import { loginPath } from '../../src/cli/login/saved.ts';
import { signIn } from '../../src/cli/login/sign-in.ts';
import { cisternJson, inline, newFolder } from '../cli/processes.ts';
import { newKey, startIssuer } from '../support/issuer.ts';
import { logIn, selfRegisteringClient } from '../support/oauth-clients.ts';
import { exchange, postMcp } from '../support/raw.ts';
import { useCistern } from '../support/server.ts';

const LIST = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}';
const METADATA = '/.well-known/oauth-protected-resource';

const issuer = await startIssuer();
afterAll(issuer.close);
const server = useCistern({ ...issuer.settings, CISTERN_LOG_LEVEL: 'debug' });

const token = (claims?, key?) => issuer.token(server.url, claims, key);
const bearer = (value) => ({ authorization: `Bearer ${value}` });
const pointer = () => `resource_metadata="${server.url}${METADATA}/mcp"`;

test.each([METADATA, `${METADATA}/mcp`])('%s names the public URL, whatever the Host', async (path) => {
  const response = await exchange(server.url + path, { headers: { host: 'other.example' } });
  expect(JSON.parse(response.text)).toMatchObject({
    resource: `${server.url}/mcp`,
    authorization_servers: [issuer.url],
    scopes_supported: ['cistern:read', 'cistern:write', 'cistern:admin'],
  });
});

test('a request with no token, or with one in its URL, is told where to sign in', async () => {
  const responses = [
    await postMcp(server.url, LIST),
    await exchange(`${server.url}/api/tools?access_token=${await token()}`),
  ];
  for (const { status, headers } of responses) {
    expect([status, headers['www-authenticate']]).toEqual([
      401,
      `Bearer scope="cistern:read cistern:write", ${pointer()}`,
    ]);
  }
});

test.each([
  ['has expired', 'has expired', () => token({ exp: Math.floor(Date.now() / 1000) - 60 })],
  ['never expires', '"exp"', () => token({ exp: undefined })],
  ['is not valid yet', 'not valid yet', () => token({ nbf: Math.floor(Date.now() / 1000) + 600 })],
  ['is for another audience', 'audience', () => token({ aud: server.url })],
  ['has no audience', 'audience', () => token({ aud: undefined })],
  ['names another issuer', 'not issued by', () => token({ iss: `${issuer.url}/` })],
  ['has an empty subject', '"sub"', () => token({ sub: '' })],
  ['is bound to a key', 'bound', () => token({ cnf: { jkt: 'x' } })],
  ['is signed by another key', 'not signed with a key', () => token({}, { ...newKey(), kid: issuer.key.kid })],
  ['names an unknown key', 'not signed with a key', () => token({}, newKey())],
  ['is opaque', 'not a signed JWT', () => 'an-opaque-token'],
  [
    'is unsigned',
    'public-key algorithm',
    () => new UnsecuredJWT({ iss: issuer.url, aud: `${server.url}/mcp`, sub: 'ada' }).setExpirationTime('1h').encode(),
  ],
  [
    'uses the public key as an HMAC secret',
    'public-key algorithm',
    () => {
      const privateKey = Buffer.from(issuer.key.publicKey.export({ type: 'spki', format: 'pem' }));
      return token({}, { kid: issuer.key.kid, alg: 'HS256', privateKey });
    },
  ],
])('a token that %s is refused', async (_, reason, make) => {
  const given = await make();
  const response = await postMcp(server.url, LIST, bearer(given));
  expect(response.status).toBe(401);
  expect(response.headers['www-authenticate']).toMatch(/^Bearer error="invalid_token", .*resource_metadata=/);
  expect(JSON.parse(response.text).error.data.message).toContain(reason);
  expect(response.text + server.log()).not.toContain(given);
});

test('identity headers do nothing, and the token goes no further', async () => {
  const given = await token({ sub: 'eve', scope: 'cistern:read' });
  const forged = { 'x-cistern-tenant': 'ada', 'x-cistern-subject': 'ada', 'x-cistern-scope': 'admin' };
  const headers = { ...bearer(given), ...forged };
  expect(JSON.parse((await exchange(`${server.url}/api/tools`, { headers })).text).tenant).toBe('eve');
  const params = { name: 'remember_dataset', arguments: inline('t', [{ n: 1 }]) };
  const write = await postMcp(
    server.url,
    JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    headers,
  );
  expect([write.status, write.headers['www-authenticate']]).toEqual([
    403,
    `Bearer error="insufficient_scope", scope="cistern:write", ${pointer()}`,
  ]);
  expect((await postMcp(server.url, LIST, forged)).status).toBe(401);
  expect(JSON.stringify(issuer.requests) + server.log()).not.toContain(given);
});

test("an admin's token opens no operator route", async () => {
  const headers = bearer(await token({ scope: 'cistern:admin' }));
  const response = await exchange(`${server.url}/api/cluster`, { headers });
  expect([401, 403]).toContain(response.status);
  expect(response.headers['www-authenticate'] ?? '').not.toContain('resource_metadata');
});

test('the official client discovers the issuer, signs in with PKCE, refreshes and steps up', async () => {
  const { kept, newClient, newTransport } = selfRegisteringClient(server.url);
  const approve = async (transport) => transport.finishAuth((await issuer.approve(kept.page, 'grace')).searchParams);

  const first = newTransport();
  await expect(newClient().connect(first)).rejects.toThrow(UnauthorizedError);
  expect(Object.fromEntries(kept.page.searchParams)).toMatchObject({
    code_challenge_method: 'S256',
    resource: `${server.url}/mcp`,
    scope: 'cistern:read cistern:write offline_access',
  });
  await approve(first);
  const [client, transport] = [newClient(), newTransport()];
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  expect(await call('remember_dataset', inline('t', [{ n: 1 }]))).toMatchObject({ tenant: 'grace' });

  kept.tokens.access_token = await token({ sub: 'grace', exp: 1 });
  expect(await call('list_memory', {})).toMatchObject({ datasets: [{ name: 't' }] });
  expect(issuer.grants.at(-1)).toBe('refresh_token');

  const purge = () => call('forget_dataset', { name: 't', purge: true });
  await expect(purge()).rejects.toThrow(UnauthorizedError);
  expect(kept.page.searchParams.get('scope')).toContain('cistern:admin');
  await approve(transport);
  await purge();
  expect(await call('list_memory', {})).toMatchObject({ datasets: [] });
});

describe('cistern login', () => {
  test('keeps a private login, which commands use and renew', async () => {
    const folder = await newFolder();
    const outcome = await logIn(folder, ['--url', `${server.url}/mcp`], async (page) => {
      const back = await issuer.approve(page, 'lin');
      expect((await exchange(`${back.origin}/callback?code=x&state=other`)).status).toBe(404);
      await exchange(back);
    });
    expect(outcome).toEqual({ status: 0, stderr: '', lastLine: expect.stringContaining('as tenant "lin"') });

    const path = loginPath(folder, server.url);
    const edit = async (change) => writeFile(path, JSON.stringify(change(JSON.parse(await readFile(path, 'utf8')))));
    expect((await stat(path)).mode & 0o777).toBe(0o600);
    await edit((login) => ({ ...login, tokens: { ...login.tokens, access_token: 'refused' } }));
    expect(await cisternJson(folder, ['ls', '--url', server.url])).toMatchObject({ datasets: [] });

    issuer.grants.length = 0;
    await edit((login) => ({ ...login, refreshAt: 1 }));
    const [one, other] = await Promise.all([accessToken(folder, server.url), accessToken(folder, server.url)]);
    expect([one, issuer.grants]).toEqual([other, ['refresh_token']]);
    expect((await stat(path)).mode & 0o777).toBe(0o600);
    expect(await accessToken(folder, 'https://other.example')).toBeUndefined();

    await edit((login) => ({ ...login, refreshAt: 1, tokens: { ...login.tokens, refresh_token: 'revoked' } }));
    await expect(accessToken(folder, server.url)).rejects.toMatchObject({
      hint: expect.stringContaining('cistern login'),
    });
  });

  test('reports a refusal, and a server that goes by another name', async () => {
    const show = async (page) => exchange(await issuer.approve(page));
    const attempt = (url) =>
      signIn({ url, scope: 'read', redirectPort: 0, show, signal: new AbortController().signal });
    await expect(attempt(server.url)).rejects.toThrow('The issuer refused: "access_denied".');
    await expect(attempt(server.url.replace('127.0.0.1', 'localhost'))).rejects.toThrow('calls itself');
  });
});
