import { LRUCache } from 'lru-cache';
import { type Call, onAbort } from '../common/call.ts';
import { Throttled } from '../common/errors.ts';
import type { Settings } from '../settings/settings.ts';

const MOST_WAITING = 1000;

/** A bucket for each tenant that holds a minute's calls, and fills evenly. */
export class RateLimit {
  readonly #perMinute: number;
  readonly #buckets = new LRUCache<string, { left: number; at: number }>({ max: 100_000 });

  constructor({ tenantCallsPerMinute }: Settings) {
    this.#perMinute = tenantCallsPerMinute ?? 0;
  }

  take({ tenant }: Call): void {
    const [most, now] = [this.#perMinute, performance.now()];
    if (most === 0) return;
    const bucket = this.#buckets.get(tenant.id) ?? { left: most, at: now };
    const left = Math.min(most, bucket.left + ((now - bucket.at) * most) / 60_000);
    if (left < 1)
      throw new Throttled(`Your tenant may make ${most} calls a minute.`, Math.ceil(((1 - left) * 60) / most));
    this.#buckets.set(tenant.id, { left: left - 1, at: now });
  }
}

/** Lets each tenant run a few pieces of work at once. The rest wait in order, behind nobody else's. */
export class Turnstile {
  readonly #most: number;
  readonly #tenants = new Map<string, { running: number; waiting: Set<() => void> }>();

  constructor({ tenantQueries }: Settings) {
    this.#most = tenantQueries;
  }

  get waiting(): number {
    return [...this.#tenants.values()].reduce((sum, { waiting }) => sum + waiting.size, 0);
  }

  /** The turn lasts until the call ends. */
  async enter(call: Call): Promise<void> {
    const state = this.#tenants.get(call.tenant.id) ?? { running: 0, waiting: new Set() };
    this.#tenants.set(call.tenant.id, state);
    if (state.running < this.#most) state.running += 1;
    else await this.#wait(state.waiting, call);
    call.defer(() => {
      const [next] = state.waiting;
      if (next) return next();
      state.running -= 1;
      if (state.running === 0) this.#tenants.delete(call.tenant.id);
    });
  }

  #wait(waiting: Set<() => void>, { signal, report }: Call): Promise<void> {
    signal.throwIfAborted();
    if (waiting.size >= MOST_WAITING) {
      throw new Throttled(`Your tenant has ${this.#most} calls running and ${MOST_WAITING} waiting.`, 5);
    }
    report({ stage: "Waiting for the tenant's other calls" });
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        waiting.delete(admit);
        stopListening();
        report({ stage: undefined });
        resolve();
      };
      const stopListening = onAbort(signal, () => {
        waiting.delete(admit);
        reject(signal.reason);
      });
      waiting.add(admit);
    });
  }
}
