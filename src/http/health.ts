import type { FastifyInstance } from 'fastify';
import { ANONYMOUS, type HttpContext } from './context.ts';
import { healthChecker } from './service-health.ts';

export function addHealthRoutes(app: FastifyInstance, { services, toolbox }: HttpContext): void {
  const findFaults = healthChecker(services);

  app.get('/health', ANONYMOUS, async () => ({ status: 'ok' }));
  app.get('/ready', ANONYMOUS, async (_request, reply) => {
    const causes = await findFaults();
    const checks = Object.fromEntries(Object.entries(causes).map(([name, cause]) => [name, cause === undefined]));
    // Every replica shares the tiers, and datasets work without them.
    const ready = !toolbox.closing && !(causes.registry || causes.store || causes.engine);
    const degraded = causes.tiers ? ['tiers'] : [];
    const status = ready ? (degraded.length > 0 ? 'degraded' : 'ok') : 'unavailable';
    return reply.status(ready ? 200 : 503).send({ ready, status, degraded, checks, causes });
  });
}
