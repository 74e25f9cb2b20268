import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { onAbort } from '../../../common/call.ts';
import { CisternError, codeOf } from '../../../common/errors.ts';
import type { SqlFacts } from '../../../guard/facts.ts';
import type { ThreadData, ThreadMessage } from './protocol.ts';

/** How long a thread may take to notice that it should stop, before it is ended. */
const GRACE_MS = 2000;

export function tooComplex(need: string): CisternError {
  return new CisternError(
    'limit_exceeded',
    `The SQL is too large or too deeply nested: parsing it as Trino SQL needs ${need}.`,
    'Store long lists of values with remember_dataset and join to them, or work in steps with derive_dataset.',
  );
}

/** One worker thread, which parses one text at a time. */
export class ParserThread {
  /** It has ended, or is about to, and must be replaced. */
  isSpent = false;
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  readonly #memoryMb: number;
  readonly #worker: Worker;
  readonly #ended = new AbortController();
  readonly #ready: Promise<unknown>;

  constructor(memoryMb: number) {
    const workerData: ThreadData = { stop: this.#stop };
    this.#memoryMb = memoryMb;
    this.#worker = new Worker(createRequire(import.meta.url).resolve('#trino-parser-thread'), {
      workerData,
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: memoryMb },
    });
    const spend = (): void => {
      this.isSpent = true;
    };
    this.#worker.on('error', spend).on('exit', () => {
      spend();
      this.#ended.abort();
    });
    this.#ready = this.#nextMessage();
    // An idle thread does not keep the process alive. A failure to start is reported by `read`.
    this.#ready.catch(spend);
    this.#worker.unref();
  }

  /** The facts, or nothing if the time ran out or the signal aborted first. Starting up does not count as time. */
  async read(sql: string, milliseconds: number, signal: AbortSignal): Promise<SqlFacts | undefined> {
    const timers: NodeJS.Timeout[] = [];
    const stop = (): void => {
      Atomics.store(this.#stop, 0, 1);
      timers.push(setTimeout(() => this.end(), GRACE_MS));
    };
    let stopListening = (): void => {};
    this.#worker.ref();
    try {
      await this.#ready;
      Atomics.store(this.#stop, 0, 0);
      timers.push(setTimeout(stop, milliseconds));
      stopListening = onAbort(signal, stop);
      this.#worker.postMessage(sql);
      const reply = await this.#nextMessage();
      if (reply === 'ready') throw new Error('The parser thread started twice.');
      // ANTLR's tables only ever grow, and the next text must not be blamed for them.
      if (reply.heapBytes > this.#memoryMb * 2 ** 19) void this.end();
      return reply.facts;
    } catch (error) {
      if (codeOf(error) === 'ABORT_ERR') return undefined;
      if (codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY') throw tooComplex(`more than ${this.#memoryMb} MB`);
      throw error instanceof RangeError ? tooComplex('more levels than the parser has') : error;
    } finally {
      stopListening();
      for (const timer of timers) clearTimeout(timer);
      if (!this.isSpent) this.#worker.unref();
    }
  }

  async end(): Promise<void> {
    this.isSpent = true;
    await this.#worker.terminate();
  }

  async #nextMessage(): Promise<ThreadMessage> {
    const [message] = await once(this.#worker, 'message', { signal: this.#ended.signal });
    return message;
  }
}
