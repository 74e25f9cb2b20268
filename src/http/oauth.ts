import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type CisternError, MissingScope } from '../common/errors.ts';
import { oauthScope, scopesUpTo } from '../identity/grants.ts';
import type { Services } from '../services.ts';
import { authorizationServerOf } from '../settings/settings.ts';
import { ANONYMOUS, type HttpContext } from './context.ts';
import { MCP_PATH } from './mcp.ts';

const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** From the settings, never from a Host header, which the caller chooses. */
export function resourceUrl({ links }: Services): string {
  return `${links.baseUrl}${MCP_PATH}`;
}

/** Protected-resource metadata (RFC 9728), which tells a client where to sign in. */
export function addOauthRoutes(app: FastifyInstance, { services }: HttpContext): void {
  const { auth, oauthScopePrefix, publicUrl } = services.settings;
  if (auth !== 'oauth') return;
  // Under a public URL with a path, the RFC puts that path after the well-known part.
  const prefix = publicUrl ? new URL(publicUrl).pathname.replace(/\/$/, '') : '';
  for (const path of new Set(['', MCP_PATH, `${prefix}${MCP_PATH}`])) {
    app.get(`${METADATA_PATH}${path}`, ANONYMOUS, (_, reply) =>
      reply.header('access-control-allow-origin', '*').send({
        resource: resourceUrl(services),
        resource_name: 'Cistern',
        authorization_servers: [authorizationServerOf(services.settings)],
        scopes_supported: scopesUpTo('admin', oauthScopePrefix),
        bearer_methods_supported: ['header'],
      }),
    );
  }
}

/** The WWW-Authenticate header for a refusal that other credentials could lift. */
export function challengeFor(error: CisternError, request: FastifyRequest, services: Services): string | undefined {
  const isStranger = error.code === 'unauthenticated';
  // No token of the issuer opens an operator's route, so it is not pointed to.
  if (request.routeOptions.config?.operator) return isStranger ? 'Bearer' : undefined;
  const { auth, oauthScopePrefix } = services.settings;
  if (auth !== 'oauth') return isStranger ? 'Cistern-Proxy-Secret' : undefined;
  const metadata = `resource_metadata="${services.links.baseUrl}${METADATA_PATH}${MCP_PATH}"`;
  if (error instanceof MissingScope) {
    return `Bearer error="insufficient_scope", scope="${oauthScope(error.scope, oauthScopePrefix)}", ${metadata}`;
  }
  if (!isStranger) return undefined;
  // RFC 6750: a request that brought no token is told of no error.
  const fault = /^Bearer /i.test(request.headers.authorization ?? '') ? 'error="invalid_token", ' : '';
  // Not every client can step up, and one that only reads remembers nothing.
  return `Bearer ${fault}scope="${scopesUpTo('write', oauthScopePrefix).join(' ')}", ${metadata}`;
}
