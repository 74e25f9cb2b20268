import type { Closers } from '../common/closers.ts';
import type { Logger } from '../common/log.ts';

/** Runs `work` again and again, with a pause between runs, until the server closes. A failed run is only logged. */
export function repeat(
  closers: Closers,
  log: Logger,
  seconds: number,
  work: (signal: AbortSignal) => Promise<unknown>,
): void {
  const controller = new AbortController();
  let running: Promise<unknown> | undefined;
  const timer = setTimeout(() => {
    running = work(controller.signal)
      .catch((error: unknown) => controller.signal.aborted || log.warn({ err: error }, 'Background work failed.'))
      .finally(() => controller.signal.aborted || timer.refresh());
  }, seconds * 1000).unref();
  closers.add(() => {
    controller.abort();
    clearTimeout(timer);
    return running;
  });
}
