import type { ErrorBody } from '../../common/errors.ts';

/** A failure as the server words one: its cause, and what to do next. */
export class ApiError extends Error {
  readonly code: ErrorBody['code'];
  readonly hint: string;

  constructor({ code, message, hint }: ErrorBody) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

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
}

export const UNREACHABLE: ErrorBody = {
  code: 'unavailable',
  message: 'The server cannot be reached.',
  hint: 'Check your connection and that Cistern is running. If your sign-in has lapsed, reload the page.',
};

/** A body that is not Cistern's comes from something in between, such as a proxy. */
export function errorOf(status: number, body: Partial<ErrorBody> | null): ApiError {
  if (body?.code && body.message) return new ApiError({ hint: '', ...body, code: body.code, message: body.message });
  return new ApiError({ ...UNREACHABLE, message: `The server answered with status ${status}.` });
}

/**
 * A fetch as the signed-in user, which rejects with an `ApiError` unless it succeeds.
 * `path` has no leading slash, so that the console works under a path prefix.
 */
export async function request(path: string, { body, headers, signal }: RequestOptions = {}): Promise<Response> {
  const post = body !== undefined;
  const init: RequestInit = {
    method: post ? 'POST' : 'GET',
    headers: { ...(await credentials.headers()), ...(post && { 'content-type': 'application/json' }), ...headers },
    body: JSON.stringify(body),
    signal,
  };
  const response = await fetch(path, init).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(UNREACHABLE);
  });
  if (response.ok) return response;
  const error = errorOf(response.status, await response.json().catch(() => null));
  if (response.status === 401) credentials.refused?.(error);
  throw error;
}

export async function requestJson<Reply>(path: string, options?: RequestOptions): Promise<Reply> {
  return (await request(path, options)).json();
}
