import { CisternError, type ErrorBody } from '../common/errors.ts';
import type { CallOptions, Gateway } from './gateway.ts';
import type { ArgumentsOf, ReplyOf, ToolName } from './table.ts';
import type { Reply } from './tool.ts';

/** Calls a tool, and follows it to its end if it becomes a job. An abort cancels that job. */
export async function callToEnd(
  gateway: Gateway,
  name: string,
  args: unknown,
  signal?: AbortSignal,
  options?: CallOptions,
): Promise<Reply> {
  let reply = await gateway.call(name, args, signal, options);
  if (name === 'check_job' || typeof reply.job_id !== 'string') return reply;
  const job = { job_id: reply.job_id };
  try {
    while (reply.status === 'running') reply = await gateway.call('check_job', job, signal, options);
  } catch (error) {
    if (signal?.aborted) await gateway.call('check_job', { ...job, cancel: true }, undefined, options).catch(() => {});
    throw error;
  }
  if (reply.error) throw CisternError.fromJSON(reply.error as ErrorBody);
  return reply.result as Reply;
}

/** The same for a tool that the code names, whose arguments and reply the compiler then knows. */
export function callTool<Name extends ToolName>(
  gateway: Gateway,
  name: Name,
  args: ArgumentsOf<Name>,
  signal?: AbortSignal,
): Promise<ReplyOf<Name>> {
  return callToEnd(gateway, name, args, signal) as Promise<ReplyOf<Name>>;
}
