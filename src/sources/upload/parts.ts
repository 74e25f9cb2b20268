import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { CisternError } from '../../common/errors.ts';
import type { Settings } from '../../settings/settings.ts';
import { explainFullDisk } from '../../store/full-disk.ts';
import type { Download, Store } from '../../store/store.ts';
import { sizesOf } from '../../store/upload-keys.ts';

/** The most that S3 takes in one PUT. */
const MAX_PUT_BYTES = 5 * 2 ** 30;
/** The room for part links in a reply, which must stay under 32 KB. */
const LINK_BUDGET_BYTES = 24_000;
/** What a part's link takes beyond the whole file's, with room for a signature that is escaped differently. */
const LINK_MARGIN_BYTES = 50;

interface UploadPart {
  key: string;
  sizeBytes: number;
}

/** Parts grow past the setting when their links would not fit in a reply. */
export function choosePartBytes({ uploadPartMb, storeUrl }: Settings, sizeBytes: number, linkLength: number): number {
  const mostParts = Math.floor(LINK_BUDGET_BYTES / (linkLength + LINK_MARGIN_BYTES));
  const partBytes = Math.max(uploadPartMb * 2 ** 20, Math.ceil(sizeBytes / mostParts));
  if (!storeUrl || partBytes <= MAX_PUT_BYTES) return partBytes;
  throw new CisternError(
    'limit_exceeded',
    `An upload to this store may be at most ${mostParts} parts of 5 GB.`,
    'Split the file and append the pieces.',
  );
}

/** Each part is an object of its own, whose key starts with the upload's. */
export function partsOf(key: string): UploadPart[] {
  const { statedBytes, partBytes } = sizesOf(key);
  if (!statedBytes || !partBytes) return [];
  return Array.from({ length: Math.ceil(statedBytes / partBytes) }, (_, index) => ({
    key: `${key}.part${index + 1}`,
    sizeBytes: Math.min(partBytes, statedBytes - index * partBytes),
  }));
}

/** Joins an upload's parts at `path`. Resolves to nothing when none has arrived. */
export async function joinParts(
  store: Store,
  key: string,
  { path, signal }: Omit<Download, 'admit'>,
): Promise<string | undefined> {
  const parts = partsOf(key);
  const sizes = await Promise.all(parts.map((part) => store.size(part.key)));
  if (sizes.every((size) => size === undefined)) return undefined;
  const missing = sizes.flatMap((size, index) => (size === undefined ? [index + 1] : []));
  if (missing.length > 0) throw missingParts(missing, parts.length);
  // All are checked first, as copying takes long.
  for (const [index, part] of parts.entries()) checkPartSize(part, index + 1, sizes[index]);

  const copy = `${path}.part`;
  for (const [index, part] of parts.entries()) {
    const admit = (sizeBytes: number): void => checkPartSize(part, index + 1, sizeBytes);
    const source = await store.currentPath(part.key, { path: copy, admit, signal });
    if (source === undefined) throw missingParts([index + 1], parts.length);
    const joined = createWriteStream(path, { flags: index === 0 ? 'w' : 'a' });
    await pipeline(createReadStream(source, { highWaterMark: 2 ** 20 }), joined, { signal }).catch(explainFullDisk);
    await rm(copy, { force: true });
  }
  return path;
}

function checkPartSize({ sizeBytes }: UploadPart, number: number, foundBytes: number | undefined): void {
  if (foundBytes === sizeBytes) return;
  throw new CisternError(
    'bad_data',
    `Part ${number} of the upload has ${foundBytes} bytes, but must have ${sizeBytes}.`,
    'PUT that part to its link again, then call again with the same handle.',
  );
}

function missingParts(numbers: number[], count: number): CisternError {
  return new CisternError(
    'not_found',
    `The upload lacks part${numbers.length > 1 ? 's' : ''} ${numbers.join(', ')} of ${count}.`,
    'PUT each part to its link in part_urls, where part 1 is the first, then call again with the same handle.',
  );
}
