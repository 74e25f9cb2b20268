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

interface Member {
  worker: WorkerProcess;
  state: 'starting' | 'idle' | 'busy';
  /** When it entered that state. */
  since: number;
  /** The tenant of its current or last task, whose session it holds open. */
  tenantId?: string;
}

interface Waiter {
  tenantId: string;
  start(member: Member): void;
  fail(error: unknown): void;
}

/** A bounded, warm pool of worker processes that shares one memory budget, and is fair between tenants. */
export class WorkerPool {
  readonly #size: number;
  /** One tenant never holds every worker. */
  readonly #mostPerTenant: number;
  readonly #options: PoolOptions;
  readonly #members = new Set<Member>();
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
    const member = await this.#acquire(request.tenantId, call.signal);
    try {
      return await member.worker.run(request, call);
    } finally {
      this.#becomeIdle(member);
    }
  }

  async check(): Promise<void> {
    const [member = this.#spawn()] = this.#members;
    await member.worker.ready;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#retireTimer);
    clearTimeout(this.#reviewTimer);
    this.#failWaiters(shuttingDown());
    for (const { worker } of this.#members) worker.kill();
    await Promise.all([...this.#members].map(({ worker }) => worker.ended));
  }

  #acquire(tenantId: string, signal: AbortSignal): Promise<Member> {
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
        start: (member) => {
          leave();
          resolve(member);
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

  #becomeIdle(member: Member): void {
    Object.assign(member, { state: 'idle', since: Date.now() });
    this.#dispatch();
  }

  #inState(state: Member['state']): Member[] {
    return [...this.#members].filter((member) => member.state === state && member.worker.usable);
  }

  #dispatch(): void {
    if (this.#closed) return;
    for (let waiter = this.#nextWaiter(); waiter; waiter = this.#nextWaiter()) {
      const { tenantId } = waiter;
      const idle = this.#inState('idle');
      const member = idle.find((candidate) => candidate.tenantId === tenantId) ?? idle[0];
      if (!member) break;
      Object.assign(member, { state: 'busy', since: Date.now(), tenantId });
      waiter.start(member);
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
      const running = busy.filter((member) => member.tenantId === tenantId).length;
      if (running < fewest) [next, fewest] = [waiter, running];
      if (fewest === 0) break;
    }
    return next;
  }

  /** Quick tasks gain nothing from more workers than cores, but slow ones must leave a worker ready. */
  #growIfNeeded(): void {
    const busy = this.#inState('busy');
    const spare = this.#inState('idle').length + this.#inState('starting').length;
    if (spare > 0 || this.#members.size >= this.#size) return;
    const quick = busy.filter((member) => Date.now() - member.since < SLOW_TASK_MS).length;
    if (quick === 0 || (quick < availableParallelism() && this.#nextWaiter())) {
      this.#spawn();
      return;
    }
    this.#reviewTimer ??= setTimeout(() => {
      this.#reviewTimer = undefined;
      this.#dispatch();
    }, SLOW_TASK_MS);
  }

  #spawn(): Member {
    const worker = new WorkerProcess(Math.floor(this.#options.memoryMb / this.#size), this.#options.spillFolder);
    const member: Member = { worker, state: 'starting', since: Date.now() };
    this.#members.add(member);
    worker.ready.then(
      () => this.#becomeIdle(member),
      (error) => this.#failWaiters(error),
    );
    worker.ended.then(() => {
      this.#members.delete(member);
      // A worker that could not start is replaced only on demand, or it would be replaced for ever.
      if (member.state !== 'starting' || this.#queues.size > 0) this.#dispatch();
    });
    return member;
  }

  #failWaiters(error: unknown): void {
    for (const waiter of [...this.#queues.values()].flatMap((queue) => [...queue])) waiter.fail(error);
  }

  #retireIdle(): void {
    for (const member of this.#inState('idle').slice(1)) {
      if (Date.now() - member.since > IDLE_LIFETIME_MS) member.worker.kill();
    }
  }
}
