import { CisternError, codeOf } from '../common/errors.ts';

export function isFullDisk(error: unknown): boolean {
  return codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
}

export function explainFullDisk(error: unknown): never {
  if (!isFullDisk(error)) throw error;
  throw new CisternError('unavailable', "The server's disk is full, so nothing was written.", 'Free some space.', {
    cause: error,
  });
}
