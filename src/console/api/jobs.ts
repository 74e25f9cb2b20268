import type { Progress } from '../../common/call.ts';
import type { JobReply } from '../../jobs/check.ts';
import { ApiError } from './errors.ts';
import { post } from './post.ts';
import { type Watching, withRetries } from './retry.ts';

export type { JobList, JobSummary } from '../../jobs/check.ts';

const STAGE = 'Running as a job';

export function cancelJob(id: string): Promise<JobReply> {
  return withRetries(() => post('check_job', { job_id: id, cancel: true }), { when: () => true });
}

/** A job outlives any outage, and so does the wait for its end. `signal` ends only the wait. */
export async function waitForJob(id: string, { signal, report }: Watching): Promise<JobReply> {
  let progress: Progress = { stage: STAGE };
  const check = (): Promise<JobReply> => {
    report?.(progress);
    return post('check_job', { job_id: id }, { signal, polling: true });
  };
  for (;;) {
    const job = await withRetries(check, { when: () => true, patienceMs: Infinity, signal, report });
    if (job.status !== 'running') return job;
    progress = { stage: STAGE, ...job.progress };
  }
}

export async function followJob<Reply>(id: string, watching: Watching): Promise<Reply> {
  return resultOf(await waitForJob(id, watching));
}

export function resultOf<Reply>({ error, result }: JobReply): Reply {
  if (error) throw new ApiError(error);
  return result as Reply;
}
