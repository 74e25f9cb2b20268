import type { SqlFacts } from '../../../guard/facts.ts';
import { Lane } from './lane.ts';
import { ParserThread, tooComplex } from './thread.ts';

export interface ParserLimits {
  /** The most time that one text may take. */
  seconds: number;
  /** The heap of each of the two threads. */
  memoryMb: number;
}

const QUICK_TURN_MS = 500;

/** Longer text would only waste its turn in the quick lane, or fill that thread's memory. */
const QUICK_LENGTH = 20_000;

/**
 * The guard's front end for Trino. Parsing is synchronous and can take seconds, so it runs on two threads: ordinary
 * text gets a short turn on the first, and what needs more starts again on the second, where it delays only its like.
 */
export class TrinoParser {
  readonly #seconds: number;
  readonly #quick: Lane;
  readonly #slow: Lane;

  constructor({ seconds = 20, memoryMb = 512 }: Partial<ParserLimits> = {}) {
    this.#seconds = seconds;
    const quickThread = new ParserThread(memoryMb);
    quickThread.warm();
    this.#quick = new Lane(Math.min(QUICK_TURN_MS, seconds * 1000), quickThread);
    this.#slow = new Lane(seconds * 1000, new ParserThread(memoryMb));
  }

  /** Texts with different `tenantId`s take turns. */
  async readFacts(sql: string, signal: AbortSignal, tenantId = ''): Promise<SqlFacts> {
    const quick = sql.length <= QUICK_LENGTH ? await this.#quick.read(sql, signal, tenantId) : undefined;
    const facts = quick ?? (await this.#slow.read(sql, signal, tenantId));
    if (!facts) throw tooComplex(`more than ${this.#seconds} s`);
    return facts;
  }

  async close(): Promise<void> {
    await Promise.all([this.#quick.close(), this.#slow.close()]);
  }
}
