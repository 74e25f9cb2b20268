import { onAbort } from '../common/call.ts';

interface Share {
  running: number;
  waiting: Set<() => void>;
}

/**
 * Serves tenants in turn. A tenant with nothing running starts at once, however slow the others' statements are. Its
 * further statements wait for one of a few slots, and a free slot goes to the tenant with the fewest running.
 */
export class FairQueue {
  readonly #slots: number;
  readonly #most: number;
  /** Those that were served last stand last. */
  readonly #shares = new Map<string, Share>();
  #running = 0;

  /** `most` bounds first statements too. */
  constructor(slots: number, most: number) {
    this.#slots = slots;
    this.#most = most;
  }

  async run<Result>(tenantId: string, signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    signal?.throwIfAborted();
    const share = this.#shares.get(tenantId) ?? { running: 0, waiting: new Set() };
    this.#shares.set(tenantId, share);
    await new Promise<void>((resolve, reject) => {
      const start = (): void => {
        stopListening?.();
        resolve();
      };
      const stopListening =
        signal &&
        onAbort(signal, () => {
          share.waiting.delete(start);
          reject(signal.reason);
        });
      share.waiting.add(start);
      this.#serve();
    });
    try {
      return await work();
    } finally {
      share.running -= 1;
      this.#running -= 1;
      this.#shares.delete(tenantId);
      this.#shares.set(tenantId, share);
      this.#serve();
    }
  }

  #serve(): void {
    for (let share = this.#next(); share; share = this.#next()) {
      const [start] = share.waiting;
      if (!start || this.#running >= (share.running === 0 ? this.#most : this.#slots)) return;
      share.waiting.delete(start);
      share.running += 1;
      this.#running += 1;
      start();
    }
  }

  #next(): Share | undefined {
    let next: Share | undefined;
    for (const [tenantId, share] of this.#shares) {
      if (share.running + share.waiting.size === 0) this.#shares.delete(tenantId);
      else if (share.waiting.size > 0 && (!next || share.running < next.running)) next = share;
    }
    return next;
  }
}
