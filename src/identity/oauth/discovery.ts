import { z } from 'zod';
import { isSecureUrl } from '../../settings/settings.ts';

const TIMEOUT_MS = 5000;

const strings = z.array(z.string()).nullish();

const METADATA = z.object({
  issuer: z.string(),
  jwks_uri: z.string(),
  authorization_endpoint: z.string().nullish(),
  registration_endpoint: z.string().nullish(),
  client_id_metadata_document_supported: z.boolean().nullish(),
  code_challenge_methods_supported: strings,
  grant_types_supported: strings,
  scopes_supported: strings,
});

export type IssuerMetadata = z.infer<typeof METADATA>;

/** RFC 8414's address, then OpenID's two, in the order in which MCP clients try them. */
function metadataUrls(issuer: string): Set<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}

/** Rejects with a message for the operator, which says what each address gave. */
export async function discoverIssuer(issuer: string): Promise<IssuerMetadata> {
  const faults: string[] = [];
  for (const url of metadataUrls(issuer)) {
    const found = await readMetadata(url, issuer);
    if (typeof found !== 'string') return found;
    faults.push(`${url} ${found}`);
  }
  throw new Error(`The issuer has no usable metadata: ${faults.join('; ')}.`);
}

/** The metadata, or what is wrong with it. */
async function readMetadata(url: string, issuer: string): Promise<IssuerMetadata | string> {
  // A redirect could lead off https.
  const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.status !== 200) return `gave HTTP ${response.status}`;
  const { data, error } = METADATA.safeParse(body);
  if (!data) return `has no valid ${error.issues[0]?.path.join('.') || 'JSON object'}`;
  if (data.issuer !== issuer) return `names the issuer "${data.issuer}", not "${issuer}"`;
  return isSecureUrl(data.jwks_uri) ? data : 'has a jwks_uri that is not https';
}
