import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { CisternError } from '../../common/errors.ts';
import { KEYS } from '../../store/keys.ts';
import type { OperatorContext } from '../context.ts';
import type { CopyProgress } from '../migrate/files.ts';
import { absentIfMissing } from './archive.ts';
import { type Blobs, PARALLEL_FILES } from './blobs.ts';
import type { Entry, FileEntry } from './format.ts';
import { type RegistryCopy, readReferenceTables, readRegistryCopy } from './registry-copy.ts';

const ATTEMPTS = 10;

type Wanted = Pick<FileEntry, 'key' | 'size_bytes' | 'modified_at'>;

/**
 * Reads the registry, and stores the files that it names. The caller's lease holds back the sweep, but a purge or a
 * replaced reference table removes files at once. Then it reads the registry again, and keeps what it has stored.
 */
export async function captureFiles(
  context: OperatorContext,
  blobs: Blobs,
  earlier: Entry[],
  progress: CopyProgress,
  signal: AbortSignal,
): Promise<{ rows: RegistryCopy; files: FileEntry[]; readAt: Date }> {
  const { registry, store } = context;
  const known = new Map(earlier.flatMap((entry) => (entry.kind === 'file' ? [[entry.key, entry] as const] : [])));
  const capture = async (file: Wanted): Promise<FileEntry | undefined> => {
    const { key, size_bytes: size, modified_at: modified } = file;
    const stored = known.get(key);
    if (stored?.size_bytes === size && stored.modified_at === modified && blobs.holds(stored)) return stored;
    // Past the cache, so that a backup does not push out what queries need.
    const blob = await blobs.withSpare(async (spare) => {
      const path = await store.currentPath(key, { path: spare, admit: () => {}, signal });
      return path === undefined ? undefined : blobs.putFile(path).catch(absentIfMissing);
    });
    if (blob?.size_bytes !== size) return undefined;
    known.set(key, { kind: 'file', ...file, ...blob });
    return known.get(key);
  };

  let missedBefore = new Set<string>();
  for (let attempt = 0; attempt < ATTEMPTS; attempt += 1) {
    const [readAt, rows] = [new Date(), await readRegistryCopy(registry.db)];
    const wanted = await wantedFiles(context, rows);
    progress.start(wanted.reduce((sum, file) => sum + file.size_bytes, 0));
    const [files, missed] = [[] as (FileEntry | undefined)[], new Set<string>()];
    const captureOne = async (file: Wanted, index: number): Promise<void> => {
      files[index] = await capture(file);
      if (!files[index]) missed.add(file.key);
      progress.advance(file.size_bytes, 'files');
    };
    await pMap(wanted, captureOne, { concurrency: PARALLEL_FILES, signal });
    if (missed.size === 0 && isDeepStrictEqual(rows.reference_tables, await readReferenceTables(registry.db))) {
      return { rows, readAt, files: files.filter((file) => file !== undefined) };
    }
    const lost = [...missed].find((key) => missedBefore.has(key));
    if (lost) {
      const message = `The store's file ${lost} is missing or has the wrong size, so no backup was made.`;
      throw new CisternError('bad_data', message, 'Put the file back, or purge its dataset.');
    }
    missedBefore = missed;
  }
  const message = 'Purges or changes of reference tables kept removing files, so no backup was made.';
  throw new CisternError('unavailable', message, 'Try again.');
}

async function wantedFiles({ store }: OperatorContext, rows: RegistryCopy): Promise<Wanted[]> {
  const sizes = new Map(rows.data_files.map((file) => [file.store_key, file.size_bytes]));
  const wanted: Wanted[] = [...sizes].map(([key, size]) => ({ key, size_bytes: size }));
  // Other engines write here, and may use a name twice.
  for await (const { key, sizeBytes, modifiedAt } of store.list(KEYS.reference)) {
    wanted.push({ key, size_bytes: sizeBytes, modified_at: modifiedAt });
  }
  return wanted;
}
