import type { FastifyInstance } from 'fastify';
import { gatewayFor, type HttpContext } from './context.ts';

export function addRestRoutes(app: FastifyInstance, context: HttpContext): void {
  app.get('/api/tools', async (request, reply) => gatewayFor(context, request, reply).describe());
  app.post<{ Params: { name: string } }>('/api/tools/:name', async (request, reply) =>
    gatewayFor(context, request, reply).call(request.params.name, request.body),
  );
}
