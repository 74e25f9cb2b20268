import type { ListedTool } from '../../tools/gateway.ts';
import { type ApiError, NoReply } from './errors.ts';
import { cancelJob, followJob } from './jobs.ts';
import { post } from './post.ts';
import { withRetries } from './retry.ts';
import { type Writing, write } from './write.ts';

/** Work that someone watches soon becomes a job, which a lost connection does not end, and which they can come back to. */
const WATCHED_WAIT_SECONDS = 2;

export interface CallOptions extends Writing {
  /** It is made again and again to keep a page up to date, so it is not retried, and the audit can leave it out. */
  polling?: boolean;
}

let writingTools = new Set<string>();

export function setTools(tools: ListedTool[]): void {
  writingTools = new Set(
    tools.filter(({ inputSchema }) => inputSchema.properties?.idempotency_key).map(({ name }) => name),
  );
}

/** Calls a tool to its end, through a short outage and through any job that it becomes. Aborting cancels that job. */
export function callTool<Reply>(tool: string, args: object = {}, options: CallOptions = {}): Promise<Reply> {
  return (writingTools.has(tool) ? write : read)(tool, args, options);
}

/** The same for a call that is known to store nothing, whatever its tool can do. */
export async function read<Reply>(tool: string, args: object, options: CallOptions): Promise<Reply> {
  const { signal, report, polling } = options;
  const waitSeconds = report && WATCHED_WAIT_SECONDS;
  const send = (): Promise<Reply & { job_id?: string }> => post(tool, args, { signal, waitSeconds, polling });
  const when = (error: ApiError): boolean => !polling && (error instanceof NoReply || error.retryAfterMs !== undefined);
  const reply = await withRetries(send, { when, signal, report });
  const id = reply.job_id;
  if (tool === 'check_job' || id === undefined) return reply;
  return followJob<Reply>(id, options).catch(async (error: unknown) => {
    if (signal?.aborted) await cancelJob(id);
    throw error;
  });
}
