import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../src/common/log.ts';
import { createIdentify } from '../../src/identity/identify.ts';
import { discoverIssuer } from '../../src/identity/oauth/discovery.ts';
import { issuerCheck } from '../../src/operator/doctor/issuer.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { newKey, startIssuer } from '../support/issuer.ts';

const SERVER = 'https://cistern.example';

async function newIssuer() {
  const issuer = await startIssuer();
  onTestFinished(issuer.close);
  return issuer;
}

/** An issuer that serves only the documents given, by path. */
async function plainIssuer(documentsAt) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  server.on('request', (request, response) => {
    const document = documentsAt(url)[request.url];
    response.writeHead(document ? 200 : 404).end(JSON.stringify(document));
  });
  return url;
}

async function verifier(env) {
  const identify = await createIdentify(loadSettings({}, env), createLogger('silent'), () => `${SERVER}/mcp`);
  return async (token) => identify({ headersDistinct: { authorization: [`Bearer ${await token}`] } });
}

function clock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  return (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
}

describe('keys', () => {
  test('a new one is taken, a withdrawn one dropped, and made-up ones cause no flood', async () => {
    const [issuer, wait] = [await newIssuer(), clock()];
    const verify = await verifier(issuer.settings);
    const old = await issuer.token(SERVER);
    await verify(old);
    issuer.rotate();
    wait(2);
    expect(await verify(issuer.token(SERVER))).toMatchObject({ tenant: 'ada' });
    issuer.requests.length = 0;
    for (const token of [old, await issuer.token(SERVER, {}, newKey())]) {
      await expect(verify(token)).rejects.toMatchObject({ code: 'unauthenticated' });
    }
    expect(issuer.requests).toEqual([]);
  });

  test('an outage is "unavailable", ends by itself, and spares cached keys', async () => {
    const [issuer, wait] = [await newIssuer(), clock()];
    const verify = await verifier(issuer.settings);
    const attempt = (key?) =>
      verify(issuer.token(SERVER, {}, key)).then(
        ({ tenant }) => tenant,
        ({ code }) => code,
      );
    issuer.isDown = true;
    expect(await attempt()).toBe('unavailable');
    issuer.requests.length = 0;
    expect([await attempt(), issuer.requests]).toEqual(['unavailable', []]);
    issuer.isDown = false;
    wait(2);
    expect(await attempt()).toBe('ada');
    issuer.close();
    wait(2);
    expect([await attempt(newKey()), await attempt()]).toEqual(['unavailable', 'ada']);
    wait(600);
    expect(await attempt()).toBe('unavailable');
  });

  test('without ids are each tried', async () => {
    const keys = [newKey(), newKey()];
    const url = await plainIssuer((issuer) => ({
      '/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
      '/keys': { keys: keys.map(({ publicKey }) => publicKey.export({ format: 'jwk' })) },
    }));
    const [signer, verify] = [await newIssuer(), await verifier({ CISTERN_AUTH: 'oauth', CISTERN_OAUTH_ISSUER: url })];
    const signed = ({ privateKey }) => verify(signer.token(SERVER, { iss: url }, { privateKey }));
    expect(await signed(keys[1])).toMatchObject({ tenant: 'ada' });
    await expect(signed(newKey())).rejects.toMatchObject({ code: 'unauthenticated' });
  });
});

test('CISTERN_OAUTH_AUDIENCE replaces the URL', async () => {
  const issuer = await newIssuer();
  const verify = await verifier({ ...issuer.settings, CISTERN_OAUTH_AUDIENCE: 'api://cistern' });
  expect(await verify(issuer.token(SERVER, { aud: ['account', 'api://cistern'] }))).toMatchObject({ tenant: 'ada' });
  await expect(verify(issuer.token(SERVER))).rejects.toThrow('audience api://cistern');
});

describe('discovery', () => {
  test.each([
    '/.well-known/oauth-authorization-server/realms/a',
    '/.well-known/openid-configuration/realms/a',
    '/realms/a/.well-known/openid-configuration',
  ])('finds %s', async (path) => {
    const url = await plainIssuer((origin) => ({ [path]: { issuer: `${origin}/realms/a/`, jwks_uri: origin } }));
    expect(await discoverIssuer(`${url}/realms/a/`)).toMatchObject({ jwks_uri: url });
    await expect(discoverIssuer(`${url}/realms/a`)).rejects.toThrow(`names the issuer "${url}/realms/a/"`);
  });
});

test.each([
  ['cistern:write', 'write'],
  ['api://own/cistern:write', 'write'],
  ['api://other/cistern:write', 'none'],
])('with a scope prefix, %s allows %s', async (scope, level) => {
  const issuer = await newIssuer();
  const verify = await verifier({ ...issuer.settings, CISTERN_OAUTH_SCOPE_PREFIX: 'api://own/' });
  expect(await verify(issuer.token(SERVER, { scope }))).toMatchObject({ scope: level });
});

describe('doctor', () => {
  const examine = (oauthIssuer, others = {}) =>
    issuerCheck.run({ settings: { oauthIssuer, ...others }, signal: new AbortController().signal });
  const bare = (keys) =>
    plainIssuer((issuer) => ({
      '/.well-known/oauth-authorization-server': { issuer, jwks_uri: `${issuer}/keys` },
      '/keys': { keys },
    }));

  test('passes a complete issuer', async () => {
    expect(await examine((await newIssuer()).url)).toMatchObject({ status: 'ok' });
  });

  test('names what clients would miss', async () => {
    expect(await examine(await bare([{ kty: 'RSA' }]))).toMatchObject({
      status: 'warning',
      message: expect.stringMatching(/Claude and ChatGPT.*S256; client registration/),
    });
  });

  test('judges for clients the server at which they sign in', async () => {
    const others = { oauthAuthorizationServer: (await newIssuer()).url, oauthScopePrefix: 'api://own/' };
    expect(await examine(await bare([{ kty: 'RSA' }]), others)).toMatchObject({ status: 'ok' });
  });

  test('fails an issuer with no public key', async () => {
    expect(await examine(await bare([{ kty: 'oct' }]))).toMatchObject({ status: 'failed' });
  });
});
