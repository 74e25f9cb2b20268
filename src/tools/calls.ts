import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, cancelled, onAbort, shuttingDown } from '../common/call.ts';
import { type CisternError, toCisternError } from '../common/errors.ts';
import { perform } from '../datasets/perform.ts';
import type { Services } from '../datasets/services.ts';
import type { Caller } from '../identity/caller.ts';

/** Gives each piece of work its tenant, lease, cancellation and clean-up, and knows what is running. */
export class Calls {
  readonly #services: Services;
  readonly #running = new Map<AbortController, Promise<unknown>>();
  #closing = false;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Rejects only with a `CisternError`. */
  async run<Result>(
    caller: Caller,
    signal: AbortSignal | undefined,
    work: (call: Call) => Promise<Result>,
  ): Promise<Result> {
    if (this.#closing) throw shuttingDown();
    const controller = new AbortController();
    const stopListening = signal && onAbort(signal, () => controller.abort(cancelled()));
    const result = this.#perform(caller, controller.signal, work);
    this.#running.set(controller, result);
    try {
      return await result;
    } catch (error) {
      throw this.#explain(error, controller.signal);
    } finally {
      stopListening?.();
      this.#running.delete(controller);
    }
  }

  /** Takes no more work, and gives what is running `seconds` to finish. */
  async drain(seconds: number): Promise<void> {
    this.#closing = true;
    const finished = Promise.allSettled(this.#running.values());
    await Promise.race([finished, sleep(seconds * 1000, undefined, { ref: false })]);
    for (const controller of this.#running.keys()) controller.abort(shuttingDown());
    await finished;
  }

  async #perform<Result>(caller: Caller, signal: AbortSignal, work: (call: Call) => Promise<Result>): Promise<Result> {
    const tenant = await this.#services.registry.tenant(caller.tenant);
    return perform(this.#services, { tenant, caller, signal }, work);
  }

  #explain(cause: unknown, signal: AbortSignal): CisternError {
    const { registry, log } = this.#services;
    const error = toCisternError(registry.explain(cause));
    if (error.code === 'internal' && signal.aborted) return signal.reason;
    if (['internal', 'unavailable', 'outcome_unknown'].includes(error.code) && error.cause !== undefined) {
      log.error({ err: error.cause }, error.message);
    }
    return error;
  }
}
