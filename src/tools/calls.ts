import { setTimeout as sleep } from 'node:timers/promises';
import { perform } from '../catalog/perform.ts';
import { type Call, cancelled, onAbort, shuttingDown } from '../common/call.ts';
import { afterChange, type CisternError, toCisternError } from '../common/errors.ts';
import type { Caller } from '../identity/caller.ts';
import type { AuditedCall } from '../oversight/audit.ts';
import { RateLimit } from '../oversight/limits.ts';
import type { Services } from '../services.ts';
import { fullDisk } from '../store/full-disk.ts';

/** A piece of work, as the audit records it. */
export interface AuditedWork {
  caller: Caller;
  requestId: string;
  tool: string;
  args: unknown;
  /** What the record keeps of `args`, once it is known how the work ended. */
  audit(failed: boolean): Pick<AuditedCall, 'policy' | 'erased'>;
  /** False for a name that the caller made up, which must not become a metric. */
  known?: boolean;
  polling?: boolean;
}

/** Gives each piece of work its tenant, lease, cancellation and clean-up, limits its rate, and records it. */
export class Calls {
  readonly #services: Services;
  readonly #running = new Map<AbortController, Promise<unknown>>();
  readonly #rate: RateLimit;
  #closing = false;

  constructor(services: Services) {
    this.#services = services;
    this.#rate = new RateLimit(services.settings);
    services.metrics.gauge('cistern_running_calls', 'Calls and jobs that are running.', () => this.#running.size);
  }

  get closing(): boolean {
    return this.#closing;
  }

  /** Rejects only with a `CisternError`. */
  async run<Result>(request: AuditedWork, signal: AbortSignal, work: (call: Call) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw shuttingDown();
    const controller = new AbortController();
    const stopListening = onAbort(signal, () => controller.abort(cancelled()));
    const result = this.#perform(request, controller.signal, work);
    this.#running.set(controller, result);
    try {
      return await result;
    } finally {
      stopListening();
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

  async #perform<Result>(
    request: AuditedWork,
    signal: AbortSignal,
    work: (call: Call) => Promise<Result>,
  ): Promise<Result> {
    const { registry, audit, metrics, log } = this.#services;
    const { caller, requestId, tool, args, polling, known = true } = request;
    const [at, startedAt] = [Date.now(), performance.now()];
    let [outcome, tenantId, hasChanged] = ['ok', '', false];
    const changed = (): void => {
      hasChanged = true;
    };
    try {
      const tenant = await registry.tenant(caller.tenant);
      tenantId = tenant.id;
      return await perform(this.#services, { tenant, caller, signal, changed }, async (call) => {
        this.#rate.take(call);
        return work(call);
      });
    } catch (cause) {
      const explained = this.#explain(cause, signal, requestId);
      const error = hasChanged ? afterChange(explained) : explained;
      outcome = error.code;
      throw error;
    } finally {
      const [durationMs, label] = [performance.now() - startedAt, known ? tool : 'unknown'];
      const record = { tenantId, subject: caller.subject, tool, args, polling, outcome, requestId, at, durationMs };
      if (tenantId) audit.record({ ...record, ...request.audit(outcome !== 'ok') });
      metrics.calls.inc({ tool: label, outcome });
      metrics.seconds.observe({ tool: label }, durationMs / 1000);
      log.info(
        { request_id: requestId, tenant: caller.tenant, tool: label, outcome, duration_ms: Math.round(durationMs) },
        'call',
      );
    }
  }

  #explain(cause: unknown, signal: AbortSignal, requestId: string): CisternError {
    const { registry, disk, log } = this.#services;
    let error = toCisternError(registry.explain(cause));
    if (error.code === 'internal' && signal.aborted) return signal.reason;
    if (error.code === 'internal' && disk.full) error = fullDisk(cause);
    if (['internal', 'unavailable', 'outcome_unknown'].includes(error.code) && error.cause !== undefined) {
      log.error({ err: error.cause, request_id: requestId }, error.message);
    }
    return error;
  }
}
