import { S3ServiceException } from '@aws-sdk/client-s3';
import { CisternError } from '../../common/errors.ts';
import { explainFullDisk, fullDisk, isFullDisk } from '../full-disk.ts';

const ASK_OPERATOR = 'Ask the operator to run `cistern doctor`.';

export function absentIfMissing(error: unknown): undefined {
  if (!(error instanceof S3ServiceException && ['NoSuchKey', 'NotFound'].includes(error.name))) throw error;
}

/** The SDK's messages name hosts, keys and accounts, so they reach only the log, as the cause. */
export function explainFailure(error: unknown, signal?: AbortSignal): never {
  signal?.throwIfAborted();
  if (error instanceof CisternError) throw error;
  if (isFullDisk(error)) explainFullDisk(error);
  if (error instanceof S3ServiceException && error.$metadata.httpStatusCode === 507)
    throw fullDisk(error, 'The S3 store');
  const [problem, hint] = diagnose(error);
  throw new CisternError('unavailable', `The S3 store ${problem}, so the call failed.`, hint, { cause: error });
}

function diagnose(error: unknown): [problem: string, hint: string] {
  if (error instanceof Error && error.name === 'CredentialsProviderError') {
    return ['needs credentials and the server has none', ASK_OPERATOR];
  }
  if (error instanceof S3ServiceException) {
    if (error.name === 'NoSuchBucket') return ['has no such bucket', ASK_OPERATOR];
    if (error.$metadata.httpStatusCode === 403) return ["refused the server's credentials", ASK_OPERATOR];
  }
  return ['is not available', 'Try again shortly.'];
}
