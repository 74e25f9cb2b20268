import { onAbort, shuttingDown } from '../../../common/call.ts';
import type { SqlFacts } from '../../../guard/facts.ts';
import type { ParserThread } from './thread.ts';

interface Job {
  sql: string;
  signal: AbortSignal;
  resolve(facts: SqlFacts | undefined): void;
  reject(error: unknown): void;
}

/** A thread that tenants take turns on, each text for a limited time. */
export class Lane {
  readonly #milliseconds: number;
  readonly #thread: ParserThread;
  /** A tenant moves to the end when it has been served. */
  readonly #queues = new Map<string, Set<Job>>();
  #isBusy = false;
  #isClosed = false;

  constructor(milliseconds: number, thread: ParserThread) {
    this.#milliseconds = milliseconds;
    this.#thread = thread;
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
    await this.#thread.close();
  }

  async #serve(): Promise<void> {
    this.#isBusy = true;
    for (const [tenantId, queue] of this.#queues) {
      const [job] = queue;
      if (job) {
        await this.#thread.read(job.sql, this.#milliseconds, job.signal).then(job.resolve, job.reject);
        queue.delete(job);
      }
      this.#queues.delete(tenantId);
      if (queue.size > 0 && !this.#isClosed) this.#queues.set(tenantId, queue);
    }
    this.#isBusy = false;
  }
}
