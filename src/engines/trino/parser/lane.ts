import { onAbort, shuttingDown } from '../../../common/call.ts';
import type { SqlFacts } from '../../../guard/facts.ts';
import { ParserThread } from './thread.ts';

interface Job {
  sql: string;
  signal: AbortSignal;
  resolve(facts: SqlFacts | undefined): void;
  reject(error: unknown): void;
}

/** A thread that tenants take turns on, each text for a limited time. */
export class Lane {
  readonly #milliseconds: number;
  readonly #memoryMb: number;
  /** A tenant moves to the end when it has been served. */
  readonly #queues = new Map<string, Set<Job>>();
  #thread: ParserThread | undefined;
  #isBusy = false;
  #isClosed = false;

  constructor(milliseconds: number, memoryMb: number) {
    this.#milliseconds = milliseconds;
    this.#memoryMb = memoryMb;
  }

  /** Starts a thread unless one is running. Without this the first text waits for it. */
  warm(): ParserThread {
    if (this.#thread?.isSpent !== false) this.#thread = new ParserThread(this.#memoryMb);
    return this.#thread;
  }

  /** The facts, or nothing if the text needs more time than this lane gives. */
  async read(sql: string, signal: AbortSignal, tenantId: string): Promise<SqlFacts | undefined> {
    signal.throwIfAborted();
    if (this.#isClosed) throw shuttingDown();
    const queue = this.#queues.get(tenantId) ?? new Set();
    this.#queues.set(tenantId, queue);
    let stopListening = (): void => {};
    return new Promise<SqlFacts | undefined>((resolve, reject) => {
      const job = { sql, signal, resolve, reject };
      queue.add(job);
      stopListening = onAbort(signal, () => {
        queue.delete(job);
        reject(signal.reason);
      });
      if (!this.#isBusy) void this.#serve();
    }).finally(() => stopListening());
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const queue of this.#queues.values()) for (const job of queue) job.reject(shuttingDown());
    this.#queues.clear();
    await this.#thread?.end();
  }

  async #serve(): Promise<void> {
    this.#isBusy = true;
    for (const [tenantId, queue] of this.#queues) {
      const [job] = queue;
      if (job) {
        await this.#run(job).then(job.resolve, job.reject);
        queue.delete(job);
      }
      this.#queues.delete(tenantId);
      if (queue.size > 0 && !this.#isClosed) this.#queues.set(tenantId, queue);
    }
    this.#isBusy = false;
  }

  async #run({ sql, signal }: Job): Promise<SqlFacts | undefined> {
    try {
      return await this.warm().read(sql, this.#milliseconds, signal);
    } finally {
      if (!this.#isClosed) this.warm();
    }
  }
}
