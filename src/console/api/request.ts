import { type ApiError, errorOf, NoReply } from './errors.ts';

export interface Credentials {
  headers(): Promise<Record<string, string>>;
  /** Told when the server no longer accepts them. */
  refused?(error: ApiError): void;
}

let credentials: Credentials = { headers: async () => ({}) };

export function setCredentials(next: Credentials): void {
  credentials = next;
}

export interface RequestOptions {
  /** Sent as JSON, with POST. */
  body?: unknown;
  /** These win over the signed-in user's, as an operator's token must. */
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** More for the Prefer header. */
  prefer?: string[];
  /** A connection can go silent without closing. */
  timeoutMs?: number;
}

/**
 * A fetch as the signed-in user, which rejects with an `ApiError` unless it succeeds.
 * `path` has no leading slash, so that the console works under a path prefix.
 */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  const { body, headers, signal, prefer = [], timeoutMs } = options;
  const post = body !== undefined;
  const init: RequestInit = {
    method: post ? 'POST' : 'GET',
    headers: {
      ...(await credentials.headers()),
      ...(post && { 'content-type': 'application/json' }),
      prefer: ['reader=person', ...prefer].join(', '),
      ...headers,
    },
    body: JSON.stringify(body),
    signal: AbortSignal.any([signal ?? [], timeoutMs ? AbortSignal.timeout(timeoutMs) : []].flat()),
  };
  const response = await orNoReply(fetch(path, init), signal);
  if (response.ok) return response;
  const error = errorOf(response.status, await response.json().catch(() => null), response.headers.get('retry-after'));
  if (response.status === 401) credentials.refused?.(error);
  throw error;
}

export async function requestJson<Reply>(path: string, options?: RequestOptions): Promise<Reply> {
  return orNoReply((await request(path, options)).json(), options?.signal);
}

function orNoReply<Value>(reading: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return reading.catch((error: unknown) => Promise.reject(signal?.aborted ? error : new NoReply()));
}
