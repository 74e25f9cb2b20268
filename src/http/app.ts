import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { CisternError, HTTP_STATUS, messageOf, toCisternError } from '../common/errors.ts';
import { parseExactJson } from '../common/json.ts';
import { inlineTooLarge, MAX_INLINE_BYTES } from '../datasets/sources.ts';
import { checkLocalRequest } from '../identity/local.ts';
import type { HttpContext } from './context.ts';
import { addFileRoutes } from './files.ts';
import { addHealthRoutes } from './health.ts';
import { addMcpRoute } from './mcp.ts';
import { addRestRoutes } from './rest.ts';

/** Inline data grows when it is written as JSON: a character of two bytes may become an escape of six. */
const MAX_BODY_BYTES = 4 * MAX_INLINE_BYTES;

export function createApp(context: HttpContext): FastifyInstance {
  const { settings, log } = context.services;
  const app = Fastify({ bodyLimit: MAX_BODY_BYTES, return503OnClosing: false, forceCloseConnections: true });

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'string' }, async (_: unknown, body: string) =>
    parseBody(body),
  );
  if (settings.auth === 'local') app.addHook('onRequest', async (request) => checkLocalRequest(settings, request.raw));

  app.setErrorHandler((cause: FastifyError, _request, reply) => {
    const error = explain(cause);
    if (error.code === 'internal' && error !== cause) log.error({ err: cause }, error.message);
    return reply.status(HTTP_STATUS[error.code]).send(error.toJSON());
  });
  app.setNotFoundHandler(() => {
    throw new CisternError('not_found', 'There is no such route.', 'MCP is served at /mcp.');
  });

  for (const addRoutes of [addHealthRoutes, addMcpRoute, addRestRoutes, addFileRoutes]) addRoutes(app, context);
  return app;
}

function parseBody(body: string): unknown {
  try {
    return body === '' ? undefined : parseExactJson(body);
  } catch (error) {
    throw new CisternError('invalid_argument', `The body is not JSON: ${messageOf(error)}`, 'Send one JSON object.');
  }
}

function explain(error: FastifyError): CisternError {
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') return inlineTooLarge();
  if (error.statusCode === undefined || error.statusCode >= 500) return toCisternError(error);
  return new CisternError('invalid_argument', error.message, 'Send JSON, with Content-Type: application/json.');
}
