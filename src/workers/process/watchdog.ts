/**
 * A thread that kills its worker process when a task passes the memory share. DuckDB's own limit misses large single
 * values and all that JavaScript allocates, and the main thread may be too busy to look.
 */
import { writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { OVER_MEMORY } from '../protocol.ts';

const POLL_MS = 10;
const { busy, limitBytes }: { busy: Int32Array; limitBytes: number } = workerData;

while (process.memoryUsage.rss() <= limitBytes) {
  Atomics.wait(busy, 0, 0);
  Atomics.wait(busy, 0, 1, POLL_MS);
}
writeSync(2, OVER_MEMORY);
process.kill(process.pid, 'SIGKILL');
