import type { Traits } from './shape.ts';

const LEAST_BYTES = 8 * 2 ** 20;
const MOST_BYTES = 128 * 2 ** 20;
const USUAL_FILES = 128;

/**
 * An edit writes a whole file again, and a query opens every file. So files are small, and grow with their table. Queries
 * of a sorted table tend to need few of its files, so those start smaller still.
 */
export function targetFileBytes(tableBytes: number, traits: Traits | undefined): number {
  const leastBytes = traits?.sortBy.length ? LEAST_BYTES / 2 : LEAST_BYTES;
  return Math.min(MOST_BYTES, Math.max(leastBytes, tableBytes / USUAL_FILES));
}
