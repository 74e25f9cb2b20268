import { availableParallelism } from 'node:os';
import { type Call, onAbort, shuttingDown } from '../common/call.ts';
import type { TaskRequest } from './protocol.ts';
import { WorkerProcess } from './worker-process.ts';

export interface PoolOptions {
  memoryMb: number;
  /** The most workers. By default it follows from the memory. */
  size?: number;
  spillFolder: string;
}

/** A task that has run this long is holding others up, so another worker is worth its start-up cost. */
const SLOW_TASK_MS = 100;
const IDLE_LIFETIME_MS = 120_000;

interface Slot {
  worker: WorkerProcess;
  state: 'starting' | 'idle' | 'busy';
  /** When it entered that state. */
  since: number;
  /** The tenant of its current or last task, whose session it holds open. */
  tenantId?: string;
}

interface Waiter {
  tenantId: string;
  start(slot: Slot): void;
  fail(error: unknown): void;
}

/** A bounded, warm pool of worker processes that shares one memory budget, and is fair between tenants. */
export class WorkerPool {
  readonly #size: number;
  /** One tenant never holds every worker. */
  readonly #mostPerTenant: number;
  readonly #options: PoolOptions;
  readonly #slots = new Set<Slot>();
  /** A tenant moves to the end when it is served, so tenants take turns. */
  readonly #queues = new Map<string, Set<Waiter>>();
  #reviewTimer?: NodeJS.Timeout;
  readonly #retireTimer: NodeJS.Timeout;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#size = options.size ?? Math.min(8, Math.max(2, Math.floor(options.memoryMb / 1024)));
    this.#mostPerTenant = Math.max(1, this.#size - 1);
    this.#retireTimer = setInterval(() => this.#retireIdle(), IDLE_LIFETIME_MS / 4).unref();
    this.#spawn();
  }

  async run(request: TaskRequest, call: Pick<Call, 'signal' | 'report'>): Promise<unknown> {
    const slot = await this.#acquire(request.tenantId, call.signal);
    try {
      return await slot.worker.run(request, call);
    } finally {
      this.#becomeIdle(slot);
    }
  }

  async check(): Promise<void> {
    const [slot = this.#spawn()] = this.#slots;
    await slot.worker.ready;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#retireTimer);
    clearTimeout(this.#reviewTimer);
    this.#failWaiters(shuttingDown());
    for (const { worker } of this.#slots) worker.kill();
    await Promise.all([...this.#slots].map(({ worker }) => worker.ended));
  }

  #acquire(tenantId: string, signal: AbortSignal): Promise<Slot> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#closed) throw shuttingDown();
      const queue = this.#queues.get(tenantId) ?? new Set();
      const leave = (): void => {
        stopListening();
        queue.delete(waiter);
        if (queue.size === 0) this.#queues.delete(tenantId);
      };
      const waiter: Waiter = {
        tenantId,
        start: (slot) => {
          leave();
          resolve(slot);
        },
        fail: (error) => {
          leave();
          reject(error);
        },
      };
      const stopListening = onAbort(signal, () => waiter.fail(signal.reason));
      this.#queues.set(tenantId, queue.add(waiter));
      this.#dispatch();
    });
  }

  #becomeIdle(slot: Slot): void {
    Object.assign(slot, { state: 'idle', since: Date.now() });
    this.#dispatch();
  }

  #inState(state: Slot['state']): Slot[] {
    return [...this.#slots].filter((slot) => slot.state === state && slot.worker.usable);
  }

  #dispatch(): void {
    if (this.#closed) return;
    for (let waiter = this.#nextWaiter(); waiter; waiter = this.#nextWaiter()) {
      const { tenantId } = waiter;
      const idle = this.#inState('idle');
      const slot = idle.find((candidate) => candidate.tenantId === tenantId) ?? idle[0];
      if (!slot) break;
      Object.assign(slot, { state: 'busy', since: Date.now(), tenantId });
      waiter.start(slot);
      const rest = this.#queues.get(tenantId);
      if (rest && this.#queues.delete(tenantId)) this.#queues.set(tenantId, rest);
    }
    this.#growIfNeeded();
  }

  /** The longest-waiting task of the tenant that is running the fewest. */
  #nextWaiter(): Waiter | undefined {
    const busy = this.#inState('busy');
    let next: Waiter | undefined;
    let fewest = this.#mostPerTenant;
    for (const [tenantId, [waiter]] of this.#queues) {
      const running = busy.filter((slot) => slot.tenantId === tenantId).length;
      if (running < fewest) [next, fewest] = [waiter, running];
      if (fewest === 0) break;
    }
    return next;
  }

  /** Quick tasks gain nothing from more workers than cores, but slow ones must leave a worker ready. */
  #growIfNeeded(): void {
    const busy = this.#inState('busy');
    const spare = this.#inState('idle').length + this.#inState('starting').length;
    if (spare > 0 || this.#slots.size >= this.#size) return;
    const quick = busy.filter((slot) => Date.now() - slot.since < SLOW_TASK_MS).length;
    if (quick === 0 || (quick < availableParallelism() && this.#nextWaiter())) {
      this.#spawn();
      return;
    }
    this.#reviewTimer ??= setTimeout(() => {
      this.#reviewTimer = undefined;
      this.#dispatch();
    }, SLOW_TASK_MS);
  }

  #spawn(): Slot {
    const worker = new WorkerProcess(Math.floor(this.#options.memoryMb / this.#size), this.#options.spillFolder);
    const slot: Slot = { worker, state: 'starting', since: Date.now() };
    this.#slots.add(slot);
    worker.ready.then(
      () => this.#becomeIdle(slot),
      (error) => this.#failWaiters(error),
    );
    worker.ended.then(() => {
      this.#slots.delete(slot);
      // A worker that could not start is replaced only on demand, or it would be replaced for ever.
      if (slot.state !== 'starting' || this.#queues.size > 0) this.#dispatch();
    });
    return slot;
  }

  #failWaiters(error: unknown): void {
    for (const waiter of [...this.#queues.values()].flatMap((queue) => [...queue])) waiter.fail(error);
  }

  #retireIdle(): void {
    for (const slot of this.#inState('idle').slice(1)) {
      if (Date.now() - slot.since > IDLE_LIFETIME_MS) slot.worker.kill();
    }
  }
}
