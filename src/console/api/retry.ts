import type { Progress } from '../../common/call.ts';
import { type ApiError, isPassing } from './errors.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 2000;
const PATIENCE_MS = 10_000;

export interface Watching {
  signal?: AbortSignal;
  report?(progress: Progress): void;
}

interface Retrying extends Watching {
  /** Which of the errors that may pass are worth the wait. */
  when(error: ApiError): boolean;
  /** Counted from the first failure. */
  patienceMs?: number;
}

export async function withRetries<Value>(
  attempt: () => Promise<Value>,
  { when, patienceMs = PATIENCE_MS, signal, report }: Retrying,
): Promise<Value> {
  let deadline: number | undefined;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isPassing(error) || !when(error)) throw error;
      deadline ??= Date.now() + patienceMs;
      const wait = error.retryAfterMs ?? pause;
      if (Date.now() + wait > deadline) throw error;
      report?.({
        stage: error.retryAfterMs ? 'The server is busy. Waiting…' : 'The connection is lost. Trying again…',
      });
      await sleep(wait, signal);
    }
  }
}

/** Rejects once `signal` has aborted. */
async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    signal?.addEventListener('abort', resolve, { once: true });
  });
  signal?.throwIfAborted();
}
