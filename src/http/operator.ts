import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { CisternError } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import { VERSION } from '../common/version.ts';
import type { Services } from '../services.ts';
import type { Settings } from '../settings/settings.ts';
import { type HttpContext, OPERATOR_ONLY } from './context.ts';
import { type Faults, healthChecker, type Service } from './service-health.ts';
import { addServiceMetrics } from './service-metrics.ts';

const PATIENCE_MS = 5000;

/** No tenant's scope makes an operator. */
export function checkOperator({ auth, operatorToken }: Settings, { headers }: IncomingMessage): void {
  if (operatorToken === undefined && auth === 'local') return;
  const digest = (text = ''): Buffer => Buffer.from(sha256(text));
  if (operatorToken && timingSafeEqual(digest(headers.authorization), digest(`Bearer ${operatorToken}`))) return;
  const hint = 'Send the value of CISTERN_OPERATOR_TOKEN as a bearer token.';
  throw new CisternError('forbidden', 'This route is for operators.', hint);
}

export function addOperatorRoutes(app: FastifyInstance, { services }: HttpContext): void {
  const findFaults = healthChecker(services);
  addServiceMetrics(services, findFaults);
  app.get('/metrics', OPERATOR_ONLY, async (_request, reply) => {
    const { type, text } = await services.metrics.render();
    return reply.type(type).send(text);
  });
  app.get('/api/cluster', OPERATOR_ONLY, async () => describeCluster(services, await findFaults()));
}

async function describeCluster(
  { settings, registry, store, engine, clickhouse, log }: Services,
  faults: Faults,
): Promise<object> {
  const part = async (service: Service, kind: string, describe: () => Promise<object | undefined>): Promise<object> => {
    if (faults[service]) return { kind, up: false, cause: faults[service] };
    try {
      return { kind, up: true, ...(await describe()) };
    } catch (error) {
      log.warn({ err: error }, `The ${kind} back end did not describe itself.`);
      return { kind, up: false };
    }
  };
  const describeTiers = async (): Promise<object | undefined> => {
    if (!(await clickhouse.inUse())) return { started: false };
    const sql = 'SELECT version() AS version, [hostName()] AS nodes';
    return (await clickhouse.select<object>(sql, AbortSignal.timeout(PATIENCE_MS))).rows[0];
  };
  const registryKind = /^(postgres|mysql)/.exec(settings.registryUrl ?? '')?.[0] ?? 'sqlite';
  const parts = await Promise.all([
    part('engine', engine.dialect, () => engine.describe()),
    part('store', settings.storeUrl ? 's3' : 'folder', async () => ({ location: store.uri('') })),
    part('registry', registryKind, () => registry.describe()),
    part('tiers', settings.clickhouseUrl ? 'clickhouse' : 'chdb', describeTiers),
  ]);
  return {
    version: VERSION,
    auth: settings.auth,
    engine: parts[0],
    store: parts[1],
    registry: parts[2],
    tiers: parts[3],
  };
}
