import { shorten } from './text.ts';

/** The closed list of error codes, each with the HTTP status that it takes outside MCP. */
export const HTTP_STATUS = {
  invalid_argument: 400,
  not_found: 404,
  already_exists: 409,
  sql_refused: 400,
  sql_error: 400,
  bad_data: 422,
  limit_exceeded: 413,
  timeout: 504,
  cancelled: 499,
  conflict: 409,
  unauthenticated: 401,
  forbidden: 403,
  unavailable: 503,
  outcome_unknown: 503,
  internal: 500,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS;

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  hint: string;
  /** Where a preview of a workbook failed, the sheets to choose from. */
  sheets?: string[];
}

/** Messages quote the caller's values, and a value can be a megabyte long. */
const MAX_TEXT_LENGTH = 1500;

/** An error that is fit to show to the caller: the cause in their own names, and what to do next. */
export class CisternError extends Error {
  override readonly name: string = 'CisternError';
  readonly code: ErrorCode;
  readonly hint: string;

  constructor(code: ErrorCode, message: string, hint: string, options?: ErrorOptions) {
    super(shorten(message, MAX_TEXT_LENGTH), options);
    this.code = code;
    this.hint = shorten(hint, MAX_TEXT_LENGTH);
  }

  static fromJSON({ code, message, hint }: ErrorBody): CisternError {
    return new CisternError(code, message, hint);
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

export class MissingScope extends CisternError {
  readonly scope: string;

  constructor(scope: string) {
    super('forbidden', `This needs the scope cistern:${scope}.`, 'Sign in again with it, or ask the operator for it.');
    this.scope = scope;
  }
}

/** A limit that time alone lifts. */
export class Throttled extends CisternError {
  readonly seconds: number;

  constructor(message: string, seconds: number) {
    super('limit_exceeded', message, `Try again in ${seconds} s.`);
    this.seconds = seconds;
  }
}

/** Hides an unexpected error, whose text may hold server paths, behind `internal`. The cause is kept for the log. */
export function toCisternError(error: unknown): CisternError {
  if (error instanceof CisternError) return error;
  return new CisternError('internal', 'Cistern met an unexpected error.', 'Try again. The server log has the cause.', {
    cause: error,
  });
}

const NOTHING_CHANGED = / and changed nothing|, so nothing was (?:written|stored)| ?Nothing was (?:written|changed)\./g;

/** Words an error for a call that had stored something before it failed, which the error's source cannot know. */
export function afterChange({ code, message, hint, cause }: CisternError): CisternError {
  return new CisternError(
    code === 'unavailable' || code === 'internal' ? 'outcome_unknown' : code,
    `${message.replace(NOTHING_CHANGED, '')} Some or all of the call's changes were made before that.`,
    `${hint.replace(NOTHING_CHANGED, '')} Look at what is stored. Or retry with the same idempotency_key.`.trim(),
    { cause },
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or driver error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}
