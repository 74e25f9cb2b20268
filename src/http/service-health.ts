import { setTimeout as sleep } from 'node:timers/promises';
import { CisternError } from '../common/errors.ts';
import type { Services } from '../services.ts';

const CHECK_TIMEOUT_MS = 4000;

export type Service = 'registry' | 'store' | 'engine' | 'tiers';

/** For each service, why it cannot do its work, if it cannot. Anyone may read these, so they hold no host or path. */
export type Faults = Record<Service, string | undefined>;

/** Anyone may ask, so requests that arrive together share one round of checks. */
export function healthChecker(services: Services): () => Promise<Faults> {
  let round: Promise<Faults> | undefined;
  return () => {
    round ??= findFaults(services).finally(() => {
      round = undefined;
    });
    return round;
  };
}

async function findFaults(services: Services): Promise<Faults> {
  const { registry, store, disk, engine, clickhouse, log } = services;
  const faultOf = (name: Service, check: Promise<unknown>): Promise<string | undefined> =>
    Promise.race([
      sleep(CHECK_TIMEOUT_MS, `It did not answer within ${CHECK_TIMEOUT_MS / 1000} s.`, { ref: false }),
      check.then(
        () => undefined,
        (cause: unknown) => {
          log.warn({ err: cause }, `The ${name} check failed.`);
          const error = name === 'registry' ? registry.explain(cause) : cause;
          return error instanceof CisternError ? error.message : "It cannot be used. The server's log has the cause.";
        },
      ),
    ]);
  // Files for any store are first written to the data folder.
  const checkStore = store.check().then(() => disk.checkRoom());
  const faults = await Promise.all([
    faultOf('registry', registry.check()),
    faultOf('store', checkStore),
    faultOf('engine', engine.check()),
    faultOf('tiers', clickhouse.check()),
  ]);
  return { registry: faults[0], store: faults[1], engine: faults[2], tiers: faults[3] };
}
