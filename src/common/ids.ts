import { createHash, randomBytes } from 'node:crypto';

/** 96 random bits in lower-case hex, which is safe in paths, URLs and SQL names. */
export function newId(): string {
  return randomBytes(12).toString('hex');
}

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
