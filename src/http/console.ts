import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { CisternError } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import { authorizationServerOf, type Settings } from '../settings/settings.ts';
import { ANONYMOUS, type HttpContext } from './context.ts';
import { resourceUrl } from './oauth.ts';

const BUNDLE = new URL('../console/', import.meta.url);

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** What the console must know before anyone has signed in. */
export type ConsoleConfig =
  | { auth: 'local'; tenant_header: string }
  | { auth: 'proxy' }
  | { auth: 'oauth'; issuer: string; resource: string; scope_prefix: string; client_id: string | null };

type Assets = Map<string, { text: string; etag: string }>;

/** The console's files. They hold no data, which the console gets from the tools as any other client does. */
export function addConsoleRoutes(app: FastifyInstance, { services }: HttpContext): void {
  const { auth, tenantHeader, oauthScopePrefix = '', consoleClientId = null } = services.settings;
  const headers = securityHeaders(services.settings);
  let assets: Assets | undefined;
  const sendAsset = async (name: string, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> => {
    assets ??= await readAssets();
    const asset = assets.get(name);
    if (!asset) throw new CisternError('not_found', 'The console has no such file.', 'Reload the page.');
    reply.headers({ ...headers, etag: asset.etag, 'cache-control': 'no-cache' });
    if (request.headers['if-none-match'] === asset.etag) return reply.status(304).send();
    return reply.type(`${MEDIA_TYPES[extname(name)] ?? 'text/plain'}; charset=utf-8`).send(asset.text);
  };

  app.get('/', ANONYMOUS, (request, reply) => sendAsset('index.html', request, reply));
  app.get<{ Params: { file: string } }>('/console/:file', ANONYMOUS, (request, reply) =>
    sendAsset(request.params.file, request, reply),
  );
  app.get('/console/config', ANONYMOUS, async (): Promise<ConsoleConfig> => {
    if (auth === 'local') return { auth, tenant_header: tenantHeader };
    if (auth === 'proxy') return { auth };
    return {
      auth,
      issuer: authorizationServerOf(services.settings),
      resource: resourceUrl(services),
      scope_prefix: oauthScopePrefix,
      client_id: consoleClientId,
    };
  });
}

/** All at once, so that a rebuild under a running server cannot mix the chunks of two bundles. */
async function readAssets(): Promise<Assets> {
  const assets: Assets = new Map();
  for (const name of await readdir(BUNDLE)) {
    const text = await readFile(new URL(name, BUNDLE), 'utf8');
    assets.set(name, { text, etag: `"${sha256(text)}"` });
  }
  return assets;
}

function securityHeaders(settings: Settings): Record<string, string> {
  const issuer = settings.auth === 'oauth' ? ` ${new URL(authorizationServerOf(settings)).origin}` : '';
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    `connect-src 'self'${issuer}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // With this, the browser refuses to parse any string as markup, whichever library asks.
    "require-trusted-types-for 'script'",
  ];
  return {
    'content-security-policy': policy.join('; '),
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  };
}
