import { CisternError, codeOf } from '../common/errors.ts';

/** The system's, SQLite's, PostgreSQL's and MySQL's. */
const CODES = new Set(['ENOSPC', 'EDQUOT', 'SQLITE_FULL', '53100', 'ER_DISK_FULL', 'ER_RECORD_FILE_FULL']);

/** A worker's error arrives as text, so the words are what all of these errors share. */
export function isFullDisk(error: unknown): boolean {
  return error instanceof CisternError ? / disk is full\./.test(error.message) : CODES.has(codeOf(error) ?? '');
}

/** `owner` is whose disk it is. */
export function fullDisk(cause?: unknown, owner = 'The server'): CisternError {
  return new CisternError(
    'unavailable',
    `${owner}'s disk is full.`,
    'Free room with forget_dataset and purge, or ask the operator to. Writes work again as soon as there is some.',
    { cause },
  );
}

export function explainFullDisk(error: unknown): never {
  throw isFullDisk(error) && !(error instanceof CisternError) ? fullDisk(error) : error;
}
