import { onAbort } from './call.ts';

/** Runs work one at a time for each key, in order of arrival. */
export class KeyedMutex {
  readonly #tails = new Map<string, Promise<unknown>>();

  /** `signal` ends the wait for a turn, but not the work. */
  run<Result>(key: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const stopListening = onAbort(signal, () => reject(signal.reason));
      const turn: Promise<void> = (this.#tails.get(key) ?? Promise.resolve()).then(async () => {
        stopListening();
        if (!signal.aborted) await work().then(resolve, reject);
        if (this.#tails.get(key) === turn) this.#tails.delete(key);
      });
      this.#tails.set(key, turn);
    });
  }
}
