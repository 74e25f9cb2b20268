import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { type Call, cancelled, onAbort, type Progress } from '../common/call.ts';
import { toCisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { isCancelAsked, type JobRow, updateJob } from '../registry/jobs.ts';
import { flag } from '../registry/tables.ts';
import { ownerOf } from './check.ts';
import type { JobsContext } from './context.ts';
import type { JobRequest } from './request.ts';

/** How often a job records its progress, and looks for a cancel from any replica. */
const BEAT_MS = 300;
const RECORD_ATTEMPTS = 60;

export type JobStarted = { job_id: string; status: 'running'; how: string };

interface JobToBe {
  tool: string;
  writes: boolean;
  request(): JobRequest;
  /** A caller may ask for its job sooner than the server would make one, but not later. */
  afterSeconds?: number;
}

/** What a piece of work is handed, so that it can be turned into a job. */
export interface Detachable {
  signal: AbortSignal;
  report(progress: Progress): void;
  /** To be called once the work has its tenant and lease. */
  started(call: Call): void;
}

/** Turns calls that outlast the threshold into jobs. Until then they cost no write. */
export class Jobs {
  readonly #context: JobsContext;
  readonly #following = new Set<Promise<void>>();
  readonly #recording = new Set<Promise<unknown>>();
  #closing = false;

  constructor(context: JobsContext) {
    this.#context = context;
    // A job that has just ended must be recorded before the erasure looks through the outcomes for the last time.
    context.erasures.listeners.add(() => nextTurn().then(() => Promise.all(this.#recording)));
  }

  /** `gone` cancels the work only while the caller is still waiting for it. */
  async run<Result>(
    job: JobToBe,
    gone: AbortSignal,
    work: (detachable: Detachable) => Promise<Result>,
  ): Promise<Result | JobStarted> {
    const { settings, registry } = this.#context;
    const [controller, progress, createdAt] = [new AbortController(), {} as Progress, Date.now()];
    const stopListening = onAbort(gone, () => controller.abort(cancelled()));
    const seconds = Math.min(job.afterSeconds ?? Infinity, settings.jobAfterSeconds);
    let timer: NodeJS.Timeout | undefined;
    let started = (_: Call): void => {};
    const late = new Promise<{ call: Call }>((resolve) => {
      started = (call) => {
        timer = setTimeout(() => resolve({ call }), Math.max(0, createdAt + seconds * 1000 - Date.now()));
      };
    });
    const result = work({ signal: controller.signal, report: (latest) => Object.assign(progress, latest), started });
    try {
      const first = await Promise.race([result.then((value) => ({ value })), late]);
      if ('value' in first) return first.value;
      const { tenant, caller, leaseId } = first.call;
      const row: JobRow = {
        id: newId(),
        tenant_id: tenant.id,
        owner: ownerOf(caller),
        tool: job.tool,
        writes: flag(job.writes),
        status: 'running',
        progress: JSON.stringify(progress),
        request: JSON.stringify(job.request()),
        outcome: null,
        cancel_asked: 0,
        lease_id: leaseId,
        created_at: createdAt,
        finished_at: null,
      };
      const [inserted] = await Promise.allSettled([registry.db.insertInto('jobs').values(row).execute()]);
      // Nobody could ask after a job that was not recorded.
      if (inserted.status === 'rejected') return await result;
      const following = this.#follow(row.id, result, progress, controller).finally(() =>
        this.#following.delete(following),
      );
      this.#following.add(following);
      return { job_id: row.id, status: 'running', how: 'The call goes on. check_job waits for its result.' };
    } finally {
      stopListening();
      clearTimeout(timer);
    }
  }

  /** For once the calls have ended. */
  async close(): Promise<void> {
    this.#closing = true;
    await Promise.all(this.#following);
  }

  async #follow(id: string, result: Promise<unknown>, progress: Progress, controller: AbortController): Promise<void> {
    const { db } = this.#context.registry;
    const ending = result.then(
      (value): Partial<JobRow> => ({ status: 'done', outcome: JSON.stringify(value) }),
      (cause: unknown): Partial<JobRow> => {
        const error = toCisternError(cause);
        return { status: error.code === 'cancelled' ? 'cancelled' : 'failed', outcome: JSON.stringify(error) };
      },
    );
    let recorded = JSON.stringify(progress);
    const beat = async (): Promise<void> => {
      if (await isCancelAsked(db, id)) controller.abort(cancelled());
      const latest = JSON.stringify(progress);
      if (latest !== recorded) await updateJob(db, id, { progress: latest });
      recorded = latest;
    };
    const stored = ending.then(async (changes) => {
      const record = (): Promise<boolean> =>
        updateJob(db, id, { ...changes, finished_at: Date.now() }).then(
          () => true,
          () => false,
        );
      const first = record();
      this.#recording.add(first);
      let done = await first.finally(() => this.#recording.delete(first));
      // After this long out of touch the lease has lapsed, and the job counts as failed.
      for (let attempt = 1; !done && !this.#closing && attempt <= RECORD_ATTEMPTS; attempt += 1) {
        done = await sleep(1000).then(record);
      }
    });
    // An outage of the registry must not end the work.
    while (!(await Promise.race([ending, sleep(BEAT_MS)]))) await beat().catch(() => {});
    await stored;
  }
}
