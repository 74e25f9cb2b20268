import { CisternError } from './errors.ts';

export interface Tenant {
  /** Opaque and permanent. Paths, namespaces and caches use it, never the name. */
  id: string;
  name: string;
}

export type Scope = 'none' | 'read' | 'write' | 'admin';

export interface Caller {
  tenant: string;
  /** Who, within the tenant. It is recorded with each version. */
  subject: string;
  /** The highest that it holds. */
  scope: Scope;
  /** When set, the only names that it may use. One that ends in `*` matches any ending. */
  datasets?: string[];
}

/** Identifies a write, so that a retry of it is answered from the first reply. Both are hashes. */
export interface Receipt {
  key: string;
  request: string;
}

export interface Progress {
  stage?: string;
  /** Of the stage, as the engine estimates it. */
  percent?: number;
}

/** One piece of work for one tenant, from its start to its clean-up. */
export interface Call {
  tenant: Tenant;
  caller: Caller;
  /** Its reason is always a `CisternError`. */
  signal: AbortSignal;
  /** Keeps the sweep away from the files that this call reads and writes. */
  leaseId: string;
  /** Set when the caller gave an idempotency key. */
  receipt?: Receipt;
  report(progress: Progress): void;
  /** Records that a part of the work is stored, so that a later failure does not claim to have changed nothing. */
  changed(): void;
  /** Runs `cleanUp` when the call ends, however it ends. */
  defer(cleanUp: () => unknown): void;
}

export function cancelled(): CisternError {
  return new CisternError('cancelled', 'The call was cancelled.', 'Call again if you still need the result.');
}

export function shuttingDown(): CisternError {
  return new CisternError('unavailable', 'The server is shutting down.', 'Try again when it is back.');
}

/** The same call, ended by `reason` once `seconds` have passed. */
export function withDeadline(call: Call, seconds: number, reason: () => CisternError): Call {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(reason()), seconds * 1000);
  call.defer(() => clearTimeout(timer));
  call.defer(onAbort(call.signal, () => controller.abort(call.signal.reason)));
  return { ...call, signal: controller.signal };
}

/** Runs a part of a long call, and frees what that part held as soon as it ends. */
export async function inPart<Result>(call: Call, work: (part: Call) => Promise<Result>): Promise<Result> {
  const cleanUps: (() => unknown)[] = [];
  try {
    return await work({ ...call, defer: (cleanUp) => cleanUps.push(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps.reverse()) {
      // The call itself tries again, and logs a failure.
      await Promise.resolve()
        .then(cleanUp)
        .catch(() => call.defer(cleanUp));
    }
  }
}

/** Runs `listener` when the signal aborts, or now if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}
