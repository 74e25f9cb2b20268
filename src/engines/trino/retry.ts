import { isNetworkError } from '../../common/network.ts';

interface HttpFailure {
  response?: { status: number; headers: Record<string, string | undefined> };
}

const RETRIED_STATUSES = [429, 502, 503, 504];
const WAITS_MS = [50, 200, 500, 1000];
/** Trino is set to end a query that nobody has polled for 20 seconds. */
const LONGEST_WAIT_MS = 10_000;

/** How long to wait before a failed request is sent again; nothing if it is not to be. `attempt` counts from 0. */
export function retryWaitMs(error: unknown, attempt: number): number | undefined {
  const usual = WAITS_MS[attempt];
  const passing = RETRIED_STATUSES.includes(statusOf(error) ?? 0) || isNetworkError(error);
  const asked = askedWaitMs(error);
  return usual !== undefined && passing && asked <= LONGEST_WAIT_MS ? Math.max(usual, asked) : undefined;
}

/** What `Retry-After` asks for, in seconds or as a date. It is 0 without one that can be read. */
export function askedWaitMs(error: unknown): number {
  const header = (error as HttpFailure).response?.headers['retry-after'] ?? '';
  if (/^\d+$/.test(header)) return Number(header) * 1000;
  return header.endsWith(' GMT') ? Math.max(0, Date.parse(header) - Date.now()) || 0 : 0;
}

export function statusOf(error: unknown): number | undefined {
  return (error as HttpFailure).response?.status;
}
