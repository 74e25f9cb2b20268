import type { SqlFacts } from '../../../guard/facts.ts';

export interface ThreadData {
  /** Shared memory. While its one element is not zero, the thread gives up the text that it is parsing. */
  stop: Int32Array;
}

/** A thread first says `ready`, then answers each text that it is sent. */
export type ThreadMessage = 'ready' | { facts: SqlFacts | undefined; heapBytes: number };
