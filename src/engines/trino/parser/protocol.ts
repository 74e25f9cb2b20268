import type { SqlFacts } from '../../../guard/facts.ts';

export interface ThreadData {
  /** Shared memory. While its one element is not zero, the thread gives up the text that it is parsing. */
  stop: Int32Array;
}

export interface ParserReply {
  /** Nothing, if the thread gave up. */
  facts: SqlFacts | undefined;
  heapBytes: number;
}
