import {
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  exchangeAuthorization,
  type OAuthTokens,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { CisternError, messageOf } from '../../common/errors.ts';
import { type AccessLevel, prefixOf, scopesUpTo } from '../../identity/grants.ts';
import { isSecureUrl } from '../../settings/settings.ts';
import { impatientFetch as fetchFn } from './access-token.ts';
import { listenForRedirect, type Redirect } from './redirect.ts';
import type { Grantor } from './saved.ts';

export interface SignIn {
  url: string;
  scope: AccessLevel;
  clientId?: string;
  redirectPort: number;
  /** Shows the issuer's page to the user. */
  show(page: URL): void;
  signal: AbortSignal;
}

interface Grant {
  grantor: Grantor;
  tokens: OAuthTokens;
}

/** The authorization code flow with PKCE, as a public client. */
export async function signIn(request: SignIn): Promise<Grant> {
  requireSecure(request.url);
  let redirect: Redirect | undefined;
  try {
    redirect = await listenForRedirect(request.redirectPort);
    return await authorize(request, redirect);
  } catch (error) {
    if (error instanceof CisternError) throw error;
    throw new CisternError(
      'unauthenticated',
      `Could not sign in to ${request.url}: ${messageOf(error)}`,
      'Check that it runs with CISTERN_AUTH=oauth. If its issuer registers no clients, pass --client-id.',
    );
  } finally {
    redirect?.close();
  }
}

async function authorize({ url, scope: level, clientId, show, signal }: SignIn, redirect: Redirect): Promise<Grant> {
  const { issuer, metadata, resource, scopePrefix } = await discover(url);
  const scope = [
    ...scopesUpTo(level, scopePrefix),
    ...(metadata.scopes_supported?.includes('offline_access') ? ['offline_access'] : []),
  ].join(' ');
  const clientMetadata = {
    client_name: 'Cistern CLI',
    application_type: 'native',
    redirect_uris: [redirect.url],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
  const clientInformation = clientId
    ? { client_id: clientId }
    : await registerClient(issuer, { metadata, clientMetadata, scope, fetchFn });
  const grantor = { issuer, metadata, clientInformation, resource };
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, {
    ...grantor,
    scope,
    redirectUrl: redirect.url,
    state: redirect.state,
  });
  // The library asks for consent along with offline_access. Entra ID, known by the prefix, would then turn away users
  // who may not consent, even if an administrator has done so for them.
  if (scopePrefix) authorizationUrl.searchParams.delete('prompt');
  show(authorizationUrl);

  const answer = await redirect.answer(signal);
  const iss = answer.get('iss') ?? undefined;
  validateAuthorizationResponseIssuer({
    iss,
    expectedIssuer: metadata.issuer,
    issParameterSupported: metadata.authorization_response_iss_parameter_supported === true,
  });
  const authorizationCode = answer.get('code');
  if (!authorizationCode) {
    const reason = JSON.stringify(answer.get('error_description') ?? answer.get('error'));
    throw new CisternError('forbidden', `The issuer refused: ${reason}.`, 'Try again, or with a smaller --scope.');
  }
  const exchange = { ...grantor, authorizationCode, iss, codeVerifier, redirectUri: redirect.url, fetchFn };
  return { grantor, tokens: await exchangeAuthorization(issuer, exchange) };
}

async function discover(url: string): Promise<Omit<Grantor, 'clientInformation'> & { scopePrefix: string }> {
  const resource = `${url}/mcp`;
  const resourceMetadataUrl = `${url}/.well-known/oauth-protected-resource/mcp`;
  const described = await discoverOAuthProtectedResourceMetadata(resource, { resourceMetadataUrl }, fetchFn);
  // Otherwise one server could collect a token that is good at another.
  if (!URL.canParse(described.resource) || new URL(described.resource).href !== resource) {
    throw new CisternError(
      'invalid_argument',
      `The server at ${url} calls itself ${described.resource}.`,
      "Pass that as --url if you trust it, or correct the server's CISTERN_PUBLIC_URL.",
    );
  }
  const [issuer] = described.authorization_servers ?? [];
  if (!issuer) throw new Error('it names no issuer.');
  requireSecure(issuer);
  const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn });
  if (!metadata) throw new Error(`${issuer} has no metadata.`);
  requireSecure(metadata.authorization_endpoint);
  return { issuer, metadata, resource: described.resource, scopePrefix: prefixOf(described.scopes_supported) };
}

function requireSecure(url: string): void {
  if (isSecureUrl(url)) return;
  throw new CisternError('invalid_argument', `${url} would get credentials unencrypted.`, 'Use https, or loopback.');
}
