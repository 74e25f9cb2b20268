import { createHash, randomUUID } from 'node:crypto';

/** 96 random bits in lower-case hex, which is safe in paths, URLs and SQL names. */
export function newId(): string {
  // Only UUIDs draw on a buffer of randomness, which is many times quicker. Their middle holds fixed bits.
  const digits = randomUUID().replaceAll('-', '');
  return digits.slice(0, 12) + digits.slice(-12);
}

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
