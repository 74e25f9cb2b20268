/** Undoes a start-up, last step first. Every step runs, and the first failure is reported. */
export class Closers {
  readonly #steps: (() => unknown)[] = [];
  #closed?: Promise<void>;

  add(step: () => unknown): void {
    this.#steps.unshift(step);
  }

  close(): Promise<void> {
    this.#closed ??= this.#steps.reduce((earlier: Promise<void>, step) => earlier.finally(step), Promise.resolve());
    return this.#closed;
  }
}
