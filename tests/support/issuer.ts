import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT } from 'jose';
import Provider from 'oidc-provider';

const SCOPES = ['cistern:read', 'cistern:write', 'cistern:admin'];

export function newKey() {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const kid = randomUUID();
  return {
    kid,
    privateKey,
    publicKey,
    jwk: { ...privateKey.export({ format: 'jwk' }), kid, alg: 'ES256', use: 'sig' },
  };
}

function createProvider(url, keys, { scopePrefix = '', rewriteClaims = (claims) => claims }) {
  const scopes = SCOPES.map((scope) => scopePrefix + scope);
  return new Provider(url, {
    jwks: { keys: keys.map(({ jwk }) => jwk) },
    cookies: { keys: ['for-tests'] },
    scopes: ['openid', 'offline_access', ...scopes],
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    // Otherwise a client is held to the scopes that it first registered with, and can never step up.
    extraClientMetadata: { properties: ['scope'], validator: (_, key, __, metadata) => void delete metadata[key] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: 600, Grant: 3600, Interaction: 600, RefreshToken: 3600, Session: 3600 },
    formats: { customizers: { jwt: (_, __, jwt) => Object.assign(jwt, { payload: rewriteClaims(jwt.payload) }) } },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({
          audience,
          scope: scopes.join(' '),
          accessTokenFormat: 'jwt',
          jwt: { sign: { alg: 'ES256' } },
        }),
      },
    },
  });
}

/** Stands in for the login and consent pages: the user that the browser names agrees to all that is asked. */
async function consent(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = request.headers['x-user'];
  if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

/** A real `oidc-provider` on loopback, with dynamic registration, PKCE, rotating refresh tokens and JWT access tokens. */
export async function startIssuer(quirks = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const issuer = {
    url,
    settings: { CISTERN_AUTH: 'oauth', CISTERN_OAUTH_ISSUER: url },
    /** The key that it signs with. */
    key: undefined,
    provider: undefined,
    isDown: false,
    /** The path and headers of every request. */
    requests: [],
    /** The type of every grant that it gave tokens for. */
    grants: [],

    /** Replaces its only key. */
    rotate(key = newKey()) {
      issuer.key = key;
      issuer.provider = createProvider(url, [issuer.key], quirks);
      issuer.provider.on('grant.success', ({ oidc }) => issuer.grants.push(oidc.params.grant_type));
    },

    /** An access token for the Cistern at `serverUrl`, with no flow. A claim that is `undefined` is left out. */
    token(serverUrl, claims = {}, { kid, privateKey, alg = 'ES256' } = issuer.key) {
      const usual = { iss: url, aud: `${serverUrl}/mcp`, sub: 'ada', scope: 'cistern:write' };
      return new SignJWT({ ...usual, exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg, kid, typ: 'at+jwt' })
        .sign(privateKey);
    },

    /** Goes through an authorization URL as `user` (with none, declines), and gives the URL that it redirects to. */
    async approve(page, user?) {
      const cookies = new Map();
      let next = new URL(page);
      while (next.origin === url) {
        const headers = { cookie: [...cookies.values()].join('; '), ...(user && { 'x-user': user }) };
        const response = await fetch(next, { redirect: 'manual', headers });
        const text = await response.text();
        if (!response.headers.has('location')) throw new Error(`The issuer answered ${response.status}: ${text}`);
        for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
        next = new URL(response.headers.get('location'), next);
      }
      return next;
    },

    close: () => server.close().closeAllConnections(),
  };
  issuer.rotate();
  server.on('request', (request, response) => {
    const { provider } = issuer;
    issuer.requests.push({ path: request.url, headers: request.headers });
    if (issuer.isDown) response.writeHead(502).end();
    else if (!request.url.startsWith('/interaction/')) provider.callback()(request, response);
    else consent(provider, request, response).catch((error) => response.writeHead(500).end(String(error)));
  });
  return issuer;
}

/**
 * Acts as Entra ID is documented to. Scopes are asked for with a prefix and come back without it in `scp`, `aud` is the
 * application's id, and `iss` is not where the user signed in.
 */
export async function startEntraStandIn() {
  const [applicationUri, applicationId] = ['https://cistern.example/mcp', randomUUID()];
  const scopePrefix = `${applicationUri}/`;
  const named = await startIssuer();
  const rewriteClaims = ({ scope = '', ...claims }) => ({
    ...claims,
    iss: named.url,
    aud: applicationId,
    scp: scope.replaceAll(scopePrefix, ''),
  });
  const issuer = await startIssuer({ scopePrefix, rewriteClaims });
  named.rotate(issuer.key);
  const { close } = issuer;
  return Object.assign(issuer, {
    scopePrefix,
    settings: {
      ...named.settings,
      CISTERN_OAUTH_AUTHORIZATION_SERVER: issuer.url,
      CISTERN_OAUTH_AUDIENCE: applicationId,
      CISTERN_OAUTH_SCOPE_PREFIX: applicationUri,
    },
    close() {
      named.close();
      close();
    },
  });
}
