import { setTimeout as sleep } from 'node:timers/promises';
import { checkScope } from '../common/access.ts';
import type { Call, Caller, Progress } from '../common/call.ts';
import { CisternError, type ErrorBody } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import { isoTime, shorten } from '../common/text.ts';
import { type FoundJob, findJobs, type JobStatus, updateJob } from '../registry/jobs.ts';
import type { Db } from '../registry/tables.ts';
import type { JobsContext } from './context.ts';

const POLL_MS = 100;
/** Clients give up after about a minute. */
const LONGEST_WAIT_SECONDS = 45;
const CANCEL_WAIT_SECONDS = 10;

type JobReply = {
  job_id: string;
  tool: string;
  status: JobStatus;
  started_at: string;
  progress: Progress & { elapsed_seconds: number };
  result: unknown;
  error: ErrorBody | null;
};

/** A job's result is for whoever made the call. */
export function ownerOf({ subject, datasets }: Caller): string {
  return sha256(JSON.stringify([subject, datasets]));
}

export async function checkJob(
  { settings, registry }: JobsContext,
  { job_id: id, cancel }: { job_id?: string; cancel: boolean },
  call: Call,
): Promise<JobReply | { jobs: Omit<JobReply, 'result' | 'error'>[] }> {
  const find = async (): Promise<JobReply[]> =>
    (await findJobs(registry.db, call.tenant.id, ownerOf(call.caller), id)).map(describeJob);
  if (id === undefined) {
    if (cancel)
      throw new CisternError('invalid_argument', 'cancel needs a job_id.', 'Without both, this lists the jobs.');
    return { jobs: (await find()).map(({ result: _, error: __, ...job }) => job) };
  }
  const seconds = cancel ? CANCEL_WAIT_SECONDS : Math.min(settings.jobAfterSeconds, LONGEST_WAIT_SECONDS);
  const deadline = Date.now() + seconds * 1000;
  for (let asked = !cancel; ; asked = true) {
    const [job] = await find();
    if (!job) {
      const hint = 'A job is kept for a day, or until an erasure. check_job with no job_id lists yours.';
      throw new CisternError('not_found', `There is no job "${shorten(id, 60)}".`, hint);
    }
    if (job.status !== 'running' || Date.now() >= deadline) return job;
    if (!asked) await askToCancel(registry.db, id, call);
    call.report(job.progress);
    await sleep(POLL_MS, undefined, { signal: call.signal });
  }
}

async function askToCancel(db: Db, id: string, { tenant, caller }: Call): Promise<void> {
  const [job] = await findJobs(db, tenant.id, ownerOf(caller), id);
  if (job?.writes) checkScope(caller, 'write');
  await updateJob(db, id, { cancel_asked: 1 });
}

function describeJob(row: FoundJob): JobReply {
  const orphaned = row.status === 'running' && row.live_lease === null;
  const outcome = JSON.parse(row.outcome ?? 'null');
  const elapsed = { elapsed_seconds: Math.round(((row.finished_at ?? Date.now()) - row.created_at) / 100) / 10 };
  return {
    job_id: row.id,
    tool: row.tool,
    status: orphaned ? 'failed' : row.status,
    started_at: isoTime(row.created_at),
    progress: { ...JSON.parse(row.progress), ...(row.status === 'done' && { percent: 100 }), ...elapsed },
    result: row.status === 'done' ? outcome : null,
    error: orphaned ? serverDied(row) : row.status === 'done' ? null : outcome,
  };
}

function serverDied({ writes }: FoundJob): ErrorBody {
  const message = 'The server that ran this job stopped.';
  if (!writes) return { code: 'unavailable', message, hint: 'Call again.' };
  const hint =
    'The write is either whole or absent. Check with inspect_dataset, or retry with the same idempotency_key.';
  return { code: 'outcome_unknown', message, hint };
}
