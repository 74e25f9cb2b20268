import { requestJson } from './request.ts';

/** The server answers within 45 seconds, if only with a job. */
const SILENCE_MS = 60_000;

interface PostOptions {
  signal?: AbortSignal;
  /** The call becomes a job after so long. */
  waitSeconds?: number;
  polling?: boolean;
}

/** One request to a tool. */
export function post<Reply>(tool: string, args: object, options: PostOptions = {}): Promise<Reply> {
  const { signal, waitSeconds = 30, polling } = options;
  const prefer = [`wait=${waitSeconds}`, ...(polling ? ['polling'] : [])];
  return requestJson(`api/tools/${tool}`, { body: args, signal, prefer, timeoutMs: SILENCE_MS });
}
