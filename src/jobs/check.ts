import { setTimeout as sleep } from 'node:timers/promises';
import { checkScope } from '../common/access.ts';
import type { Call, Caller, Progress } from '../common/call.ts';
import { CisternError, type ErrorBody } from '../common/errors.ts';
import { sha256 } from '../common/ids.ts';
import { takeWithin } from '../common/json.ts';
import { isoTime, shorten } from '../common/text.ts';
import { type FoundJob, findJobs, type JobStatus, updateJob } from '../registry/jobs.ts';
import type { Db } from '../registry/tables.ts';
import type { JobsContext } from './context.ts';
import { inBrief, type JobRequest } from './request.ts';

const POLL_MS = 100;
/** Clients give up after about a minute. */
const LONGEST_WAIT_SECONDS = 45;
const CANCEL_WAIT_SECONDS = 10;

const MOST_LISTED = 50;
const LIST_BYTES = 31_000;

export type JobSummary = JobRequest & {
  job_id: string;
  tool: string;
  status: JobStatus;
  started_at: string;
  progress: Progress & { elapsed_seconds: number };
};

export type JobReply = JobSummary & { result: unknown; error: ErrorBody | null };

export type JobList = { jobs: JobSummary[]; truncated: boolean };

/** A job's result is for whoever made the call. */
export function ownerOf({ subject, datasets }: Caller): string {
  return sha256(JSON.stringify([subject, datasets]));
}

export async function checkJob(
  { settings, registry }: JobsContext,
  { job_id: id, cancel, request }: { job_id?: string; cancel: boolean; request?: boolean },
  call: Call,
): Promise<JobReply | JobSummary | JobList> {
  const { db } = registry;
  if (id === undefined) {
    if (!cancel) return listJobs(db, call);
    throw new CisternError('invalid_argument', 'cancel needs a job_id.', 'Without both, this lists the jobs.');
  }
  if (request && !cancel) {
    const row = await getJob(db, id, call);
    return { ...summaryOf(row), ...requestIn(row) };
  }
  const seconds = cancel ? CANCEL_WAIT_SECONDS : Math.min(settings.jobAfterSeconds, LONGEST_WAIT_SECONDS);
  const deadline = Date.now() + seconds * 1000;
  for (let asked = !cancel; ; asked = true) {
    const row = await getJob(db, id, call);
    const job = summaryOf(row);
    if (job.status !== 'running' || Date.now() >= deadline) return { ...job, ...outcomeOf(row) };
    if (!asked) {
      if (row.writes) checkScope(call.caller, 'write');
      await updateJob(db, id, { cancel_asked: 1 });
    }
    call.report(job.progress);
    await sleep(POLL_MS, undefined, { signal: call.signal });
  }
}

async function listJobs(db: Db, { tenant, caller }: Call): Promise<JobList> {
  const rows = await findJobs(db, tenant.id, ownerOf(caller), { limit: MOST_LISTED + 1 });
  const latest = rows.slice(0, MOST_LISTED).map((row) => ({ ...summaryOf(row), ...inBrief(requestIn(row)) }));
  const jobs = takeWithin(latest, LIST_BYTES);
  return { jobs, truncated: jobs.length < rows.length };
}

async function getJob(db: Db, id: string, { tenant, caller }: Call): Promise<FoundJob> {
  const [row] = await findJobs(db, tenant.id, ownerOf(caller), { id });
  if (row) return row;
  const hint = 'A job is kept for a day, or until an erasure. check_job with no job_id lists yours.';
  throw new CisternError('not_found', `There is no job "${shorten(id, 60)}".`, hint);
}

function requestIn({ request }: FoundJob): JobRequest {
  return JSON.parse(request ?? '{}');
}

function isOrphaned({ status, live_lease }: FoundJob): boolean {
  return status === 'running' && live_lease === null;
}

function summaryOf(row: FoundJob): JobSummary {
  const elapsed = { elapsed_seconds: Math.round(((row.finished_at ?? Date.now()) - row.created_at) / 100) / 10 };
  return {
    job_id: row.id,
    tool: row.tool,
    status: isOrphaned(row) ? 'failed' : row.status,
    started_at: isoTime(row.created_at),
    progress: { ...JSON.parse(row.progress), ...(row.status === 'done' && { percent: 100 }), ...elapsed },
  };
}

function outcomeOf(row: FoundJob): Pick<JobReply, 'result' | 'error'> {
  const outcome = JSON.parse(row.outcome ?? 'null');
  if (row.status === 'done') return { result: outcome, error: null };
  return { result: null, error: isOrphaned(row) ? serverDied(row) : outcome };
}

function serverDied({ writes }: FoundJob): ErrorBody {
  const message = 'The server that ran this job stopped.';
  if (!writes) return { code: 'unavailable', message, hint: 'Call again.' };
  const hint =
    'The write is either whole or absent. Check with inspect_dataset, or retry with the same idempotency_key.';
  return { code: 'outcome_unknown', message, hint };
}
