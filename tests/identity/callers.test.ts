import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, test } from 'vitest';
import { callerOf } from '../../src/identity/oauth/claims.ts';
import { identifyByProxy } from '../../src/identity/proxy.ts';
import { checkCombinations } from '../../src/settings/combinations.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { exchange } from '../support/raw.ts';

const SECRET = 'a-secret-for-this-test';
const PROXY = { CISTERN_AUTH: 'proxy', CISTERN_PROXY_ADDRESSES: '127.0.0.0/8' };
const OAUTH = { CISTERN_AUTH: 'oauth', CISTERN_OAUTH_ISSUER: 'https://issuer.example' };
const MAP = { CISTERN_TENANCY: 'map', CISTERN_TENANT_MAP: 'subject:bo=own, group:eng=acme, group:ops=acme, group:x=y' };

/** The caller, or the code of the refusal. */
function outcome(identify) {
  try {
    return identify();
  } catch (error) {
    return { refused: error.code ?? error };
  }
}

/** Over a real socket, for its address and for Node's own reading of headers. */
async function proxied(env, headers) {
  const identify = identifyByProxy(loadSettings({}, { ...PROXY, ...env }));
  const server = createServer((request, response) => response.end(JSON.stringify(outcome(() => identify(request)))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { text } = await exchange(`http://127.0.0.1:${server.address().port}`, { headers });
  server.close();
  return JSON.parse(text);
}

const fromToken = (env, claims) => outcome(() => callerOf(claims, loadSettings({}, { ...OAUTH, ...env })));

describe.each([
  [
    'proxy',
    (env, { sub, org, groups }) =>
      proxied(env, {
        'x-cistern-subject': sub,
        ...(org && { 'x-cistern-tenant': org }),
        ...(groups && { 'x-cistern-groups': groups.join(', ') }),
      }),
  ],
  ['oauth', (env, claims) => fromToken({ CISTERN_TENANT_CLAIM: 'org', ...env }, claims)],
])('the tenant in %s', (_, identify) => {
  test.each([
    [{ CISTERN_TENANCY: 'named' }, { sub: 'ada', org: 'Acme' }, 'Acme'],
    [{ CISTERN_TENANCY: 'named' }, { sub: 'ada' }, undefined],
    [{ CISTERN_TENANCY: 'shared' }, { sub: 'ada', org: 'acme' }, 'default'],
    [{ CISTERN_TENANCY: 'shared', CISTERN_SHARED_TENANT: 'all' }, { sub: 'ada' }, 'all'],
    [{ CISTERN_TENANCY: 'identity' }, { sub: 'ada', org: 'acme' }, 'ada'],
    [MAP, { sub: 'bo', groups: ['eng'] }, 'own'],
    [MAP, { sub: 'ada', groups: ['other', 'eng', 'ops'] }, 'acme'],
    [MAP, { sub: 'ada', groups: ['eng', 'x'] }, undefined],
    [MAP, { sub: 'eng', org: 'acme', groups: ['bo'] }, undefined],
    [MAP, { sub: 'constructor' }, undefined],
  ])('with %j, of %j, is %s', async (env, who, tenant) => {
    const refusal = { refused: expect.stringMatching(/forbidden|invalid_argument/) };
    expect(await identify(env, who)).toMatchObject(tenant ? { tenant, subject: who.sub } : refusal);
  });
});

describe('a proxy', () => {
  const tenant = { 'x-cistern-tenant': 'acme' };

  test('is believed from a listed address or with the secret, and nobody else is', async () => {
    const unlisted = { CISTERN_PROXY_ADDRESSES: '127.0.0.2, ::1' };
    const either = { ...unlisted, CISTERN_PROXY_SECRET: SECRET };
    const forged = { ...tenant, 'x-forwarded-for': '127.0.0.2', 'x-cistern-proxy-secret': '' };
    expect(await proxied({}, tenant)).toEqual({ tenant: 'acme', subject: 'proxy', scope: 'admin' });
    expect(await proxied(unlisted, forged)).toEqual({ refused: 'unauthenticated' });
    expect(await proxied(either, forged)).toEqual({ refused: 'unauthenticated' });
    expect(await proxied(either, { ...tenant, 'x-cistern-proxy-secret': SECRET })).toMatchObject({ tenant: 'acme' });
  });

  test('is known by its IPv4 address on a dual-stack socket', () => {
    const request = {
      socket: { remoteAddress: '::ffff:127.0.0.1' },
      headers: {},
      headersDistinct: { 'x-cistern-tenant': ['acme'] },
    };
    expect(identifyByProxy(loadSettings({}, PROXY))(request)).toMatchObject({ tenant: 'acme' });
  });

  test.each([
    [{ 'x-cistern-scope': 'read' }, { scope: 'read' }],
    [{ 'x-cistern-scope': 'root' }, { refused: 'invalid_argument' }],
    [{ 'x-cistern-scope': '' }, { refused: 'invalid_argument' }],
    [{ 'x-cistern-datasets': 'Orders, sales_*' }, { datasets: ['orders', 'sales_*'] }],
    [
      { 'x-cistern-datasets': Buffer.from('売上*, VOILÀ, voilà').toString('latin1') },
      { datasets: ['売上*', 'voilà', 'voilà'] },
    ],
    [{ 'x-cistern-datasets': '' }, { datasets: [] }],
    [{ 'x-cistern-datasets': ['*', 'orders'] }, { refused: 'invalid_argument' }],
  ])('that sends %j gives %j', async (headers, expected) => {
    expect(await proxied({}, { ...tenant, ...headers })).toMatchObject(expected);
  });
});

test.each([
  [{}, { tenant: 'ada', scope: 'none' }],
  [{ scope: 'openid admin cistern:admins' }, { scope: 'none' }],
  [{ scope: 'cistern:admin cistern:read' }, { scope: 'admin' }],
  [{ scp: ['cistern:write'] }, { scope: 'write' }],
  [{ cistern_datasets: ['Orders'] }, { datasets: ['orders'] }],
  [{ cistern_datasets: 'a, b' }, { datasets: ['a', 'b'] }],
  [{ cistern_datasets: [] }, { datasets: [] }],
  [{ cistern_datasets: null }, { refused: 'forbidden' }],
  [{ cistern_datasets: { orders: true } }, { refused: 'forbidden' }],
])('the claims %j give %j', (claims, expected) => {
  expect(fromToken({}, { sub: 'ada', ...claims })).toMatchObject(expected);
});

test('a claim is found by its whole name or by a path, and must name one tenant', () => {
  const named = (claim, claims) =>
    fromToken({ CISTERN_TENANCY: 'named', CISTERN_TENANT_CLAIM: claim }, { sub: 'ada', ...claims });
  expect(named('https://a.example/org', { 'https://a.example/org': 'acme' }).tenant).toBe('acme');
  expect(named('org.id', { org: { id: ['acme'] } }).tenant).toBe('acme');
  expect(named('org', { org: ['acme', 'other'] })).toEqual({ refused: 'forbidden' });
});

test.each([
  [{ CISTERN_AUTH: 'oauth' }, 'needs CISTERN_OAUTH_ISSUER'],
  [{ ...OAUTH, CISTERN_OAUTH_ISSUER: 'http://issuer.example' }, 'must use https'],
  [{ ...OAUTH, CISTERN_OAUTH_AUTHORIZATION_SERVER: 'http://issuer.example' }, 'SERVER must use https'],
  [{ ...OAUTH, CISTERN_OAUTH_SCOPE_PREFIX: 'api://a"b' }, 'double quote'],
  [{ ...OAUTH, CISTERN_HOST: '0.0.0.0', CISTERN_STORE_URL: 's3://bucket' }, "this server's address"],
  [{ ...OAUTH, CISTERN_TENANCY: 'named' }, 'needs CISTERN_TENANT_CLAIM'],
  [{ ...OAUTH, CISTERN_TENANT_CLAIM: 'org' }, 'has no effect'],
  [{ ...OAUTH, CISTERN_TENANT_MAP: 'group:a=b' }, 'has no effect'],
  [{ ...PROXY, CISTERN_TENANCY: 'map' }, 'needs CISTERN_TENANT_MAP'],
  [{ ...PROXY, ...MAP, CISTERN_TENANT_MAP: 'ada=acme' }, 'must look like'],
  [{ ...PROXY, ...MAP, CISTERN_TENANT_MAP: 'group:a=b,group:a=c' }, 'listed twice'],
  [{ ...PROXY, CISTERN_PROXY_ADDRESSES: ',' }, 'needs CISTERN_PROXY_SECRET or'],
  [{ ...PROXY, CISTERN_PROXY_ADDRESSES: '0.0.0.0/0' }, 'everyone'],
  [{ ...PROXY, CISTERN_PROXY_ADDRESSES: 'proxy.example' }, 'no IP address'],
  [{ ...PROXY, CISTERN_PROXY_ADDRESSES: '10.0.0.0/33' }, 'no IP address'],
])('the settings %j are refused', (env, reason) => {
  expect(() => checkCombinations(loadSettings({}, env))).toThrow(reason);
});
