import { toNodeHandler } from '@modelcontextprotocol/node';
import { type AuthInfo, createMcpHandler } from '@modelcontextprotocol/server';
import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../tools/gateway.ts';
import { createMcpServer } from '../tools/mcp.ts';
import { gatewayFor, type HttpContext } from './context.ts';

/** One stateless handler serves every protocol revision. */
export function addMcpRoute(app: FastifyInstance, context: HttpContext): void {
  const handler = createMcpHandler(({ authInfo }) => createMcpServer(authInfo?.extra?.gateway as Gateway), {
    onerror: (error) => context.services.log.debug({ err: error }, 'An MCP request failed.'),
  });
  const handle = toNodeHandler(handler);
  app.addHook('preClose', () => handler.close());

  app.all('/mcp', async (request, reply) => {
    // `auth` is the SDK's only way to hand something of a request to its factory.
    const auth: AuthInfo = {
      token: '',
      clientId: '',
      scopes: [],
      extra: { gateway: await gatewayFor(context, request, reply) },
    };
    reply.hijack();
    await handle(Object.assign(request.raw, { auth }), reply.raw, request.body);
  });
}
