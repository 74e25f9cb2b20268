/** The entry point of a worker process. It runs one task at a time, in the locked session of the task's tenant. */
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { explainDuckdbError } from './errors.ts';
import './exact-driver.ts';
import type { Progress } from '../../common/call.ts';
import { Session } from '../../relations/session.ts';
import type { TaskReply, TaskRequest, WorkerOptions } from '../protocol.ts';
import { endWithParent, type FromChild, READY, type ToChild } from '../supervised.ts';
import { TASKS } from '../tasks/tasks.ts';

const { memoryMb, spillFolder }: WorkerOptions = JSON.parse(process.argv[2] ?? '');
const limitBytes = memoryMb * 2 ** 20;

/** DuckDB spills at this much, which leaves room for Node and for what DuckDB does not count. */
const engineMemoryMb = Math.floor((memoryMb - 128) * 0.6);

/** A session costs about 4 MB to keep and 40 ms to open. */
const sessions = new LRUCache<string, Session>({
  max: Math.min(64, Math.ceil(memoryMb / 24)),
  dispose: (session) => session.close(),
});

/** After these DuckDB may refuse every later statement. A damaged file can cause one, as the cause of a `bad_data`. */
const ENGINE_BROKEN = /\b(?:INTERNAL|FATAL) Error: /;

const PROGRESS_MS = 500;

const busy = new Int32Array(new SharedArrayBuffer(4));
let running: Session | undefined;
let interrupting: NodeJS.Timeout | undefined;

const send = (message: FromChild<TaskReply, Progress>): unknown => process.send?.(message);

function setBusy(value: 0 | 1): void {
  Atomics.store(busy, 0, value);
  if (value === 1) Atomics.notify(busy, 0);
}

function reportProgress(): void {
  const percent = Math.floor(running?.connection.progress.percentage ?? -1);
  if (percent >= 0) send({ notice: { percent } });
}

async function sessionFor({ tenantId, directories }: TaskRequest): Promise<Session> {
  const session =
    sessions.get(tenantId) ??
    (await Session.open({ directories, spillDirectory: join(spillFolder, tenantId), memoryLimitMb: engineMemoryMb }));
  sessions.set(tenantId, session);
  return session;
}

async function run(request: TaskRequest): Promise<TaskReply> {
  // Memory that a large task left behind would count against the next one.
  const bloated = (): boolean => process.memoryUsage.rss() > Math.max(limitBytes / 2, 192 * 2 ** 20);
  try {
    running = await sessionFor(request);
    const output = await TASKS[request.task](running, request.input as never);
    return { output, spent: bloated() };
  } catch (cause) {
    const { sql, rows } = request.input as { sql?: string; rows?: { sql?: string } };
    const error = explainDuckdbError(cause, {
      sql: sql ?? rows?.sql,
      hide: [...request.directories, dirname(spillFolder)],
    });
    const detail = inspect(cause, { depth: 8 });
    const broken = error.code === 'internal' || ENGINE_BROKEN.test(detail);
    return { error: error.toJSON(), detail, spent: broken || bloated() };
  }
}

process.on('message', async (message: ToChild<TaskRequest>) => {
  if (message === 'cancel') {
    // A task may be between statements, so one interrupt is not enough.
    if (Atomics.load(busy, 0) === 1) interrupting ??= setInterval(() => running?.connection.interrupt(), 5);
    return;
  }
  setBusy(1);
  const reporting = setInterval(reportProgress, PROGRESS_MS);
  const reply = await run(message.request);
  clearInterval(reporting);
  setBusy(0);
  clearInterval(interrupting);
  interrupting = undefined;
  running = undefined;
  send({ id: message.id, reply });
});

endWithParent();
new Worker(new URL('./watchdog.js', import.meta.url), { workerData: { busy, limitBytes } });
send(READY);
