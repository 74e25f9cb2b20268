import { CisternError, codeOf } from '../../../common/errors.ts';
import type { SqlFacts } from '../../../guard/facts.ts';
import { asThread } from '../../../workers/launch.ts';
import { Supervisor } from '../../../workers/supervisor.ts';
import type { ParserReply, ThreadData } from './protocol.ts';

/** How long a thread may take to notice that it should stop, before it is ended. */
const GRACE_MS = 2000;

const KILLED = Symbol('killed');

export function tooComplex(need: string): CisternError {
  return new CisternError(
    'limit_exceeded',
    `The SQL is too large or too deeply nested: parsing it as Trino SQL needs ${need}.`,
    'Store long lists of values with remember_dataset and join to them, or work in steps with derive_dataset.',
  );
}

/** A worker thread that parses one text at a time, and is replaced when it ends. */
export class ParserThread {
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  readonly #memoryMb: number;
  readonly #supervisor: Supervisor<string, ParserReply>;

  constructor(memoryMb: number) {
    this.#memoryMb = memoryMb;
    this.#supervisor = new Supervisor({
      launch: asThread('#trino-parser-thread', {
        workerData: { stop: this.#stop } satisfies ThreadData,
        resourceLimits: { maxOldGenerationSizeMb: memoryMb },
      }),
      graceMs: GRACE_MS,
      interrupt: () => Atomics.store(this.#stop, 0, 1),
      explainEnd: (thrown = KILLED) => thrown,
    });
  }

  /** Spares the next text the wait for a start. A failure to start is reported by `read`. */
  warm(): void {
    this.#supervisor.start().catch(() => {});
  }

  /** The facts, or nothing if the time ran out or the signal aborted first. Starting up does not count as time. */
  async read(sql: string, limitMs: number, signal: AbortSignal): Promise<SqlFacts | undefined> {
    try {
      await this.#supervisor.start();
      Atomics.store(this.#stop, 0, 0);
      const { facts, heapBytes } = await this.#supervisor.request(sql, { signal, limitMs });
      // ANTLR's tables only ever grow, and the next text must not be blamed for them.
      if (heapBytes > this.#memoryMb * 2 ** 19) this.#supervisor.kill();
      return facts;
    } catch (error) {
      if (error === KILLED) return undefined;
      if (codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY') throw tooComplex(`more than ${this.#memoryMb} MB`);
      throw error instanceof RangeError ? tooComplex('more levels than the parser has') : error;
    } finally {
      this.warm();
    }
  }

  close(): Promise<void> {
    return this.#supervisor.close();
  }
}
