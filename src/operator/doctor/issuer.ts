import { scopesUpTo } from '../../identity/grants.ts';
import { discoverIssuer, type IssuerMetadata } from '../../identity/oauth/discovery.ts';
import { type Check, type Finding, failed, ok } from './check.ts';
import { settingsCheck } from './machine.ts';

const PATIENCE_MS = 5000;

export const issuerCheck: Check = {
  name: 'issuer',
  applies: ({ auth }) => auth === 'oauth',
  needs: [settingsCheck.name],
  async run({ settings, signal }) {
    const metadata = await discoverIssuer(settings.oauthIssuer as string);
    signal.throwIfAborted();
    if (!(await hasSigningKey(metadata.jwks_uri))) {
      return failed(
        `${metadata.jwks_uri} gives no public signing key.`,
        'Have the issuer sign with RSA, EC or Ed25519.',
      );
    }
    const { oauthAuthorizationServer: server, oauthScopePrefix } = settings;
    return judgeForClients(server ? await discoverIssuer(server) : metadata, oauthScopePrefix);
  },
  remedy: () =>
    'Start the issuer, or set CISTERN_OAUTH_ISSUER, and any CISTERN_OAUTH_AUTHORIZATION_SERVER, to exactly the `issuer` of its metadata.',
};

async function hasSigningKey(url: string): Promise<boolean> {
  const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(PATIENCE_MS) });
  const body = (await response.json().catch(() => undefined)) as
    | { keys?: { kty?: string; use?: string }[] }
    | undefined;
  const keys = response.status === 200 && Array.isArray(body?.keys) ? body.keys : [];
  return keys.some(({ kty = '', use = 'sig' }) => use === 'sig' && ['RSA', 'EC', 'OKP'].includes(kty));
}

/** Only warnings, since a token that was got some other way still works. */
function judgeForClients(metadata: IssuerMetadata, scopePrefix?: string): Finding {
  const { issuer, scopes_supported: scopes, grant_types_supported: grants } = metadata;
  // A scope with a prefix belongs to one application, and the issuer lists only its own.
  const unlisted = scopes && !scopePrefix ? scopesUpTo('admin').filter((scope) => !scopes.includes(scope)) : [];
  const gaps = [
    {
      isOpen: !metadata.authorization_endpoint,
      lack: 'an authorization endpoint',
      fix: 'Turn on the authorization code flow.',
    },
    {
      isOpen: !metadata.code_challenge_methods_supported?.includes('S256'),
      lack: 'PKCE with S256',
      fix: 'List S256 in code_challenge_methods_supported, or MCP clients refuse to sign in.',
    },
    {
      isOpen: !metadata.registration_endpoint && !metadata.client_id_metadata_document_supported,
      lack: 'client registration',
      fix: 'Turn on dynamic client registration or client ID metadata documents, or register each client by hand.',
    },
    {
      isOpen: !grants?.includes('refresh_token'),
      lack: 'refresh tokens',
      fix: 'Allow the refresh_token grant, or users must sign in whenever a token expires.',
    },
    {
      isOpen: unlisted.length > 0,
      lack: `the scopes ${unlisted.join(' ')}`,
      fix: 'Define the scopes, unless the issuer grants them without listing them.',
    },
  ].filter(({ isOpen }) => isOpen);
  if (gaps.length === 0) return ok(`${issuer} has signing keys, PKCE with S256 and client registration.`);
  return {
    status: 'warning',
    message: `For clients such as Claude and ChatGPT, ${issuer} lacks ${gaps.map(({ lack }) => lack).join('; ')}.`,
    hint: gaps.map(({ fix }) => fix).join(' '),
  };
}
