import type { FastifyInstance } from 'fastify';
import { toPatterns } from '../common/access.ts';
import { presentToHttp } from '../tools/presenter.ts';
import { gatewayFor, type HttpContext } from './context.ts';
import { mcpOptionsOf } from './mcp-options.ts';
import { describeRest } from './openapi.ts';
import { asPreferred, preferredOptions } from './preferences.ts';

export function addRestRoutes(app: FastifyInstance, context: HttpContext): void {
  app.get('/api/tools', async (request, reply) =>
    gatewayFor(context, request, reply, mcpOptionsOf(request).toolsets).describe(),
  );
  app.get('/api/openapi.json', async (request, reply) => {
    const { tools } = await gatewayFor(context, request, reply).describe();
    return describeRest(tools, context.services.settings, context.services.links.baseUrl);
  });
  app.get<{ Params: { id: string } }>('/api/charts/:id', async (request, reply) => {
    reply.header('cache-control', 'private, no-store');
    return gatewayFor(context, request, reply).readChart(request.params.id);
  });
  app.post<{ Params: { name: string }; Querystring: { only?: string | string[] } }>(
    '/api/tools/:name',
    async (request, reply) => {
      const { params, body, query } = request;
      const only = query.only === undefined ? undefined : toPatterns(String(query.only).split(','));
      const options = { ...preferredOptions(request), only };
      // An error goes to the app's handler, which presents those of every route.
      const result = await gatewayFor(context, request, reply).call(params.name, body, undefined, options);
      return asPreferred(presentToHttp({ reply: result }).body, request);
    },
  );
}
