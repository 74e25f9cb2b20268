import type { Progress } from '../../common/call.ts';
import type { checkJob } from '../../jobs/check.ts';
import { ApiError, requestJson } from './request.ts';

export type Job = Extract<Awaited<ReturnType<typeof checkJob>>, { job_id: string }>;

export interface CallOptions {
  /** Aborting also cancels the job that the call has become. */
  signal?: AbortSignal;
  report?(progress: Progress): void;
}

/** Calls a tool, and follows it to its end if it becomes a job. */
export async function callTool<Reply>(name: string, args: object = {}, options: CallOptions = {}): Promise<Reply> {
  const reply = await requestJson<Reply & Partial<Job>>(`api/tools/${name}`, { body: args, signal: options.signal });
  return name === 'check_job' || reply.job_id === undefined ? reply : followJob(reply.job_id, options);
}

export function cancelJob(id: string): Promise<Job> {
  return callTool('check_job', { job_id: id, cancel: true });
}

async function followJob<Reply>(id: string, { signal, report }: CallOptions): Promise<Reply> {
  report?.({ stage: 'Running as a job' });
  for (;;) {
    const job = await callTool<Job>('check_job', { job_id: id }, { signal }).catch(async (error: unknown) => {
      if (signal?.aborted) await cancelJob(id);
      throw error;
    });
    if (job.error) throw new ApiError(job.error);
    if (job.status !== 'running') return job.result as Reply;
    report?.({ stage: 'Running as a job', ...job.progress });
  }
}
