import { getHeapStatistics } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import type { SqlFacts } from '../../../guard/facts.ts';
import { readTrinoFacts } from '../../../guard/trino/read-facts.ts';
import { type FromChild, type NumberedRequest, READY } from '../../../workers/supervised.ts';
import type { ParserReply, ThreadData } from './protocol.ts';

/** ANTLR builds its tables as it meets each construct, which makes a first parse a thousand times slower. */
const WARM_UP = `WITH t AS (SELECT o.id, count(*) AS n, sum(o.total * 2) total FROM orders o JOIN s.c ON o.id = c.id
  WHERE o.day >= DATE '2024-01-01' AND status IN ('a', 'b') OR x IS NULL GROUP BY 1, o.id HAVING count(*) > 1)
  SELECT *, CAST(n AS double), CASE WHEN n > 1 THEN 'a' ELSE 'b' END, rank() OVER (PARTITION BY id ORDER BY n)
  FROM (SELECT id, n FROM t) u ORDER BY n DESC LIMIT 10`;

const STOPPED = Symbol('stopped');
const { stop }: ThreadData = workerData;

function send(message: FromChild<ParserReply>): void {
  parentPort?.postMessage(message);
}

function readUnlessStopped(sql: string): SqlFacts | undefined {
  try {
    return readTrinoFacts(sql, () => {
      if (Atomics.load(stop, 0) !== 0) throw STOPPED;
    });
  } catch (error) {
    if (error === STOPPED) return undefined;
    throw error;
  }
}

readTrinoFacts(WARM_UP);
parentPort?.on('message', ({ id, request: sql }: NumberedRequest<string>) => {
  send({ id, reply: { facts: readUnlessStopped(sql), heapBytes: getHeapStatistics().used_heap_size } });
});
send(READY);
