import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { CisternError } from '../../common/errors.ts';
import { CHUNK_BYTES } from '../text/files.ts';

/** Each version stores the list, so it is bounded, and its digests are short. */
const MOST_FILES = 1000;
const DIGEST_LENGTH = 11;

export async function hashFile(path: string): Promise<Buffer> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path, { highWaterMark: CHUNK_BYTES }), hash);
  return hash.read();
}

/** `part` tells a workbook's sheets apart, and the tables of any other file. */
export function digestOf(hash: Buffer, part = ''): string {
  return createHash('sha256').update(hash).update(part).digest('base64url').slice(0, DIGEST_LENGTH);
}

export function withFile(held: string[], digest: string): string[] {
  return [...held.filter((other) => other !== digest), digest].slice(-MOST_FILES);
}

export function alreadyHeld(): CisternError {
  return new CisternError(
    'already_exists',
    'The dataset already holds this very file, so nothing was added.',
    'inspect_dataset lists the versions with their files. To add the same rows once more, set options.again to true.',
  );
}
