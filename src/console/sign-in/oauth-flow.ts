import * as oauth from 'oauth4webapi';
import type { ConsoleConfig } from '../../http/console.ts';
import { ApiError } from '../api/errors.ts';

export type OauthConfig = Extract<ConsoleConfig, { auth: 'oauth' }>;

const LEVELS = ['read', 'write', 'admin'] as const;
export type Level = (typeof LEVELS)[number];

const TIMEOUT_MS = 15_000;
const REFRESH_EARLY_MS = 10_000;

interface Grantor {
  server: oauth.AuthorizationServer;
  client: oauth.Client;
}

/** What outlasts a page load. It is in session storage, so it ends with the tab. */
interface Kept {
  pending: Grantor & { state: string; verifier: string; hash: string };
  grant: Grantor & { accessToken: string; refreshToken?: string; expiresAt?: number };
}

function recall<Key extends keyof Kept>(key: Key): Kept[Key] | null {
  return JSON.parse(sessionStorage.getItem(`cistern.oauth.${key}`) ?? 'null');
}

function keep<Key extends keyof Kept>(key: Key, value: Kept[Key] | null): void {
  sessionStorage.setItem(`cistern.oauth.${key}`, JSON.stringify(value));
}

const redirectUri = (): string => location.origin + location.pathname;

/** The server's settings allow an http issuer only on loopback. */
function httpOptions({ issuer }: OauthConfig): { signal: AbortSignal; [oauth.allowInsecureRequests]: boolean } {
  return { signal: AbortSignal.timeout(TIMEOUT_MS), [oauth.allowInsecureRequests]: issuer.startsWith('http:') };
}

function tokenOptions(config: OauthConfig): oauth.TokenEndpointRequestOptions {
  return { ...httpOptions(config), additionalParameters: { resource: config.resource } };
}

function failure(what: string, hint: string, cause: unknown): ApiError {
  const told = cause instanceof oauth.ResponseBodyError || cause instanceof oauth.AuthorizationResponseError;
  const reason = told ? (cause.error_description ?? cause.error) : cause instanceof Error ? cause.message : cause;
  return new ApiError({ code: 'unauthenticated', message: `${what}: ${reason}`, hint });
}

const corsHint = (): string => `The issuer must be up, and accept requests from ${location.origin} (CORS).`;

async function discover(config: OauthConfig): Promise<oauth.AuthorizationServer> {
  const issuer = new URL(config.issuer);
  const read = async (algorithm: 'oidc' | 'oauth2'): Promise<oauth.AuthorizationServer> =>
    oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, { ...httpOptions(config), algorithm }));
  try {
    return await read('oidc').catch(() => read('oauth2'));
  } catch (cause) {
    throw failure("The issuer's metadata could not be read", corsHint(), cause);
  }
}

async function register(config: OauthConfig, server: oauth.AuthorizationServer, scope: string): Promise<oauth.Client> {
  const metadata = {
    client_name: 'Cistern console',
    redirect_uris: [redirectUri()],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
    scope,
  };
  try {
    const response = await oauth.dynamicClientRegistrationRequest(server, metadata, httpOptions(config));
    return { client_id: (await oauth.processDynamicClientRegistrationResponse(response)).client_id };
  } catch (cause) {
    const hint = `An operator can create a public client with the redirect URI ${redirectUri()}, and name it in CISTERN_CONSOLE_CLIENT_ID.`;
    throw failure('The console could not register itself with the issuer', hint, cause);
  }
}

/** Leaves for the issuer's page: the authorization code flow with PKCE, as a public client. */
export async function beginSignIn(config: OauthConfig, level: Level): Promise<void> {
  if (!isSecureContext) throw new Error('Signing in needs https, or a server on this machine.');
  const server = await discover(config);
  const scope = LEVELS.slice(0, LEVELS.indexOf(level) + 1)
    .map((name) => `${config.scope_prefix}cistern:${name}`)
    .concat(server.scopes_supported?.includes('offline_access') ? ['offline_access'] : [])
    .join(' ');
  const client = config.client_id ? { client_id: config.client_id } : await register(config, server, scope);
  const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
  const page = new URL(server.authorization_endpoint ?? '');
  oauth.checkProtocol(page, !config.issuer.startsWith('http:'));
  for (const [name, value] of Object.entries({
    client_id: client.client_id,
    redirect_uri: redirectUri(),
    response_type: 'code',
    resource: config.resource,
    scope,
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    // OpenID grants offline_access only with this. Entra ID, known by the prefix, would turn away users who may not consent.
    ...(scope.includes('offline_access') && !config.scope_prefix && { prompt: 'consent' }),
  })) {
    page.searchParams.set(name, value);
  }
  keep('pending', { server, client, state, verifier, hash: location.hash });
  location.assign(page);
}

/** Takes the issuer's answer, if the address holds one. Gives whether the user is signed in. */
export async function resumeSignIn(config: OauthConfig): Promise<boolean> {
  const answer = new URLSearchParams(location.search);
  if (!answer.has('code') && !answer.has('error')) return recall('grant') !== null;
  const pending = recall('pending');
  keep('pending', null);
  history.replaceState(history.state, '', redirectUri() + (pending?.hash ?? ''));
  if (!pending) throw new Error('That sign-in was not started in this tab. Sign in again.');
  const { server, client, state, verifier } = pending;
  try {
    const checked = oauth.validateAuthResponse(server, client, answer, state);
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      oauth.None(),
      checked,
      redirectUri(),
      verifier,
      tokenOptions(config),
    );
    keepTokens(pending, await oauth.processAuthorizationCodeResponse(server, client, response));
    return true;
  } catch (cause) {
    throw failure('The sign-in failed', cause instanceof TypeError ? corsHint() : 'Try again.', cause);
  }
}

function keepTokens({ server, client }: Grantor, tokens: oauth.TokenEndpointResponse): void {
  const { access_token: accessToken, refresh_token: refreshToken, expires_in: seconds } = tokens;
  const expiresAt = seconds === undefined ? undefined : Date.now() + seconds * 1000;
  keep('grant', { server, client, accessToken, refreshToken, expiresAt });
}

async function refresh(config: OauthConfig, { server, client }: Grantor, token: string): Promise<void> {
  try {
    const response = await oauth.refreshTokenGrantRequest(server, client, oauth.None(), token, tokenOptions(config));
    const tokens = await oauth.processRefreshTokenResponse(server, client, response);
    // Unless the user has signed out meanwhile.
    if (recall('grant')) keepTokens({ server, client }, { refresh_token: token, ...tokens });
  } catch (cause) {
    if (!(cause instanceof oauth.ResponseBodyError))
      throw failure('The sign-in could not be renewed', corsHint(), cause);
    // The issuer has ended it. The access token serves until the server refuses it too.
    const grant = recall('grant');
    keep('grant', grant && { ...grant, refreshToken: undefined });
  }
}

/** Shared, because an issuer that rotates refresh tokens takes a second use of one for theft. */
let refreshing: Promise<void> | undefined;

export async function accessToken(config: OauthConfig): Promise<string> {
  const grant = recall('grant');
  if (grant?.refreshToken && (grant.expiresAt ?? Infinity) - REFRESH_EARLY_MS < Date.now()) {
    refreshing ??= refresh(config, grant, grant.refreshToken).finally(() => {
      refreshing = undefined;
    });
    await refreshing;
  }
  return recall('grant')?.accessToken ?? '';
}

export function signOut(): void {
  keep('grant', null);
  keep('pending', null);
}
