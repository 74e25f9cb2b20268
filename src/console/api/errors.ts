import type { ErrorBody, ErrorCode } from '../../common/errors.ts';

/** A failure as the server words one: its cause, and what to do next. */
export class ApiError extends Error {
  readonly code: ErrorCode;
  readonly hint: string;
  readonly sheets?: string[];
  /** Set where the server has too many calls for now. */
  readonly retryAfterMs?: number;

  constructor({ code, message, hint, sheets }: ErrorBody, retryAfterMs?: number) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.sheets = sheets;
    this.retryAfterMs = retryAfterMs;
  }

  /** Whether time alone may cure it. */
  get passing(): boolean {
    return this.retryAfterMs !== undefined || this.code === 'unavailable' || this.code === 'outcome_unknown';
  }
}

/** No reply came from Cistern, so the request may or may not have reached it. */
export class NoReply extends ApiError {
  constructor(message = 'The server cannot be reached.') {
    const hint = 'Check your connection and that Cistern is running. If your sign-in has lapsed, reload the page.';
    super({ code: 'unavailable', message, hint });
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function isPassing(error: unknown): error is ApiError {
  return error instanceof ApiError && error.passing;
}

const CODES_BY_STATUS: Record<number, ErrorCode> = {
  401: 'unauthenticated',
  413: 'limit_exceeded',
  429: 'limit_exceeded',
};

/** A body that is not Cistern's comes from something in between, such as a proxy. */
export function errorOf(status: number, body: Partial<ErrorBody> | null, retryAfter?: string | null): ApiError {
  const wait = status === 429 ? (Number(retryAfter) || 1) * 1000 : undefined;
  if (body?.code && body.message)
    return new ApiError({ hint: '', ...body, code: body.code, message: body.message }, wait);
  const message = `The server answered with status ${status}.`;
  if (status >= 500 || status === 408) return new NoReply(message);
  const hint = 'A proxy in front of Cistern may have refused it. If your sign-in has lapsed, reload the page.';
  return new ApiError({ code: CODES_BY_STATUS[status] ?? 'forbidden', message, hint }, wait);
}
