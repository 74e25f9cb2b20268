import { once } from 'node:events';
import { constants } from 'node:os';
import { onAbort } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Aborts when the process is asked to stop, with the exit status that shells expect as its reason. Repeats are
 * ignored, because under npm one Ctrl-C arrives twice: from the terminal, and passed on by npm.
 */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => controller.abort(128 + constants.signals[name]));
  return controller.signal;
}

export async function whenAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Runs work that Ctrl-C cancels, in which case the process ends with the status that shells expect. */
export async function untilStopped<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const stop = stopSignal();
  const controller = new AbortController();
  onAbort(stop, () => controller.abort(new CisternError('cancelled', 'Stopped.', 'Run the command again to finish.')));
  return work(controller.signal).catch((error: unknown) => {
    if (stop.aborted) process.exitCode = stop.reason;
    throw error;
  });
}
