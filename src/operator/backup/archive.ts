import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Closers } from '../../common/closers.ts';
import { CisternError, codeOf } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Settings } from '../../settings/settings.ts';
import { moveDurably } from '../../store/folder/durable.ts';
import { explainFullDisk } from '../../store/full-disk.ts';
import { asFolder, parseS3Uri, type S3Location } from '../../store/s3/location.ts';

/** The folder or S3 prefix that holds backups. Reading it creates nothing, so it may be read-only. */
export interface Archive {
  /** The sizes of the files in a folder, by name. */
  list(folder: string): Promise<Map<string, number>>;
  get(key: string): Promise<Buffer | undefined>;
  /** A local path that holds the file: `spare`, if it had to be fetched. */
  open(key: string, spare: string, signal: AbortSignal): Promise<string | undefined>;
  /** Stores what `fill` writes, at `spare` or elsewhere. After a crash the file is whole or absent. */
  write(key: string, spare: string, fill: (path: string) => Promise<void>, signal: AbortSignal): Promise<void>;
  remove(key: string): Promise<void>;
}

export async function openArchive(
  { backupUrl, s3Endpoint }: Settings,
  closers: Pick<Closers, 'add'>,
): Promise<Archive> {
  if (!backupUrl) {
    const hint = 'Set CISTERN_BACKUP_URL to a folder or to s3://bucket/prefix.';
    throw new CisternError('invalid_argument', 'No place for backups is set.', hint);
  }
  const location = parseS3Uri(backupUrl);
  return location ? s3Archive(location, s3Endpoint, closers) : folderArchive(backupUrl);
}

export function absentIfMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
}

async function folderArchive(root: string): Promise<Archive> {
  const unreadable = (cause: unknown): undefined => {
    if (!/^E(ACCES|PERM|NOTDIR|ISDIR|LOOP|NAMETOOLONG)$/.test(codeOf(cause) ?? '')) return absentIfMissing(cause);
    if (codeOf(cause) === 'ENOTDIR') {
      const message = `${root} cannot hold backups, since a file stands where a folder must be.`;
      throw new CisternError('invalid_argument', message, 'Name a folder, or s3://bucket/prefix.', { cause });
    }
    const message = `Cannot read the backup folder ${root} (${codeOf(cause)}).`;
    throw new CisternError('unavailable', message, 'Name a folder that Cistern may read.', { cause });
  };
  await readdir(root).catch(unreadable);
  const sizeOf = async (key: string): Promise<number | undefined> =>
    (await stat(join(root, key)).catch(unreadable))?.size;
  return {
    async list(folder) {
      const sizes = new Map<string, number>();
      for (const name of (await readdir(join(root, folder)).catch(unreadable)) ?? []) {
        sizes.set(name, (await sizeOf(folder + name)) ?? 0);
      }
      return sizes;
    },
    get: (key) => readFile(join(root, key)).catch(unreadable),
    open: async (key) => ((await sizeOf(key)) === undefined ? undefined : join(root, key)),
    async write(key, _spare, fill) {
      const path = join(root, key);
      // Beside its place, because a rename cannot cross file systems.
      const part = `${path}.${newId()}.part`;
      try {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 });
        await fill(part);
        await moveDurably(part, path);
      } catch (error) {
        await rm(part, { force: true }).catch(() => {});
        if (!/^E(ACCES|PERM|ROFS|NOTDIR|EXIST)$/.test(codeOf(error) ?? '')) explainFullDisk(error);
        const message = `Cannot write to the backup folder ${root} (${codeOf(error)}).`;
        throw new CisternError('unavailable', message, 'Name a folder that Cistern may write to.', { cause: error });
      }
    },
    remove: (key) => rm(join(root, key), { force: true }),
  };
}

async function s3Archive(
  location: S3Location,
  endpoint: string | undefined,
  closers: Pick<Closers, 'add'>,
): Promise<Archive> {
  // The AWS SDK is slow to load.
  const { Bucket } = await import('../../store/s3/bucket.ts');
  const client = (await import('../../store/s3/client.ts')).createClient(endpoint);
  closers.add(() => client.destroy());
  const bucket = new Bucket(client, location.bucket, asFolder(location.key));
  return {
    async list(folder) {
      const sizes = new Map<string, number>();
      for await (const { key, sizeBytes } of bucket.list(folder)) sizes.set(key.slice(folder.length), sizeBytes);
      return sizes;
    },
    get: (key) => bucket.get(key),
    open: (key, path, signal) => bucket.download(key, { path, signal, admit: () => {} }),
    async write(key, spare, fill, signal) {
      await fill(spare);
      await bucket.upload(key, spare, signal);
    },
    remove: (key) => bucket.remove(key),
  };
}
