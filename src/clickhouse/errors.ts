import { CisternError, messageOf } from '../common/errors.ts';
import { fullDisk, isFullDisk } from '../store/full-disk.ts';

const NO_ROOM = /NOT_ENOUGH_SPACE|errno: (28|122),|No space left on device/;

/** ClickHouse's name for an error that it raised itself. */
export function refusalOf(error: unknown): string | undefined {
  return (error as { type?: string }).type ?? /Code: \d+\..*\(([A-Z_]+)\)/s.exec(messageOf(error))?.[1];
}

export function tiersDiskFull(cause?: unknown): CisternError {
  return fullDisk(cause, 'The tier store');
}

export function explain(cause: unknown): CisternError {
  if (cause instanceof CisternError) return cause;
  if (isFullDisk(cause)) return fullDisk(cause);
  const refusal = refusalOf(cause);
  if (NO_ROOM.test(`${refusal} ${messageOf(cause)}`)) return tiersDiskFull(cause);
  if (/^(MEMORY_LIMIT|TOO_MANY|TOO_BIG|TOO_DEEP)/.test(refusal ?? '')) {
    return new CisternError('limit_exceeded', `ClickHouse reached a limit (${refusal}).`, 'Ask for less at once.', {
      cause,
    });
  }
  // The embedded engine gives no reason.
  if (refusal?.startsWith('ASYNC_LOAD') || messageOf(cause).includes('Failed to create connection')) {
    const hint = 'Ask the operator to run `cistern doctor`.';
    return new CisternError('unavailable', 'ClickHouse cannot load the tier tables.', hint, { cause });
  }
  const message = refusal ? `ClickHouse could not do this (${refusal}).` : 'ClickHouse is not available.';
  return new CisternError('unavailable', message, 'Try again, and tell the operator if it goes on.', { cause });
}
