const LEAST_BYTES = 8 * 2 ** 20;
const MOST_BYTES = 128 * 2 ** 20;
const USUAL_FILES = 128;

/** An edit writes a whole file again, and a query opens every file. So files are small, and grow with their table. */
export function targetFileBytes(tableBytes: number): number {
  return Math.min(MOST_BYTES, Math.max(LEAST_BYTES, tableBytes / USUAL_FILES));
}
