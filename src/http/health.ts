import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { Services } from '../datasets/services.ts';
import { ANONYMOUS, type HttpContext } from './context.ts';

const CHECK_TIMEOUT_MS = 4000;

export function addHealthRoutes(app: FastifyInstance, { services, toolbox }: HttpContext): void {
  // Anyone may ask, so requests that arrive together share one round of checks.
  let round: Promise<Record<string, boolean>> | undefined;

  app.get('/health', ANONYMOUS, async () => ({ status: 'ok' }));
  app.get('/ready', ANONYMOUS, async (_request, reply) => {
    round ??= runChecks(services).finally(() => {
      round = undefined;
    });
    const checks = await round;
    const ready = !toolbox.closing && Object.values(checks).every(Boolean);
    return reply.status(ready ? 200 : 503).send({ ready, checks });
  });
}

/** The causes go to the log, as they may name hosts and paths. */
async function runChecks({
  settings,
  registry,
  store,
  engine,
  tiers,
  log,
}: Services): Promise<Record<string, boolean>> {
  const late = sleep(CHECK_TIMEOUT_MS, false, { ref: false });
  // The embedded tier store starts on first use, and a probe must not be that.
  const results = Object.entries({ registry, store, engine, ...(settings.clickhouseUrl && { tiers }) }).map(
    async ([name, part]) => {
      const passed = part.check().then(
        () => true,
        (error: unknown) => {
          log.warn({ err: error }, `The ${name} is not ready.`);
          return false;
        },
      );
      return [name, await Promise.race([passed, late])];
    },
  );
  return Object.fromEntries(await Promise.all(results));
}
