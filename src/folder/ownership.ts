import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CisternError, codeOf, messageOf } from '../common/errors.ts';
import { type FileLock, isLocked, lockFile } from './file-lock.ts';

/** Held for as long as a process owns the folder. */
const OWNER_LOCK = 'owner.lock';
const ADDRESS_FILE = 'address.json';
/** Taken only once the address is written, so an address left by a dead owner, or copied, is never believed. */
const ADDRESS_LOCK = 'address.lock';

/** Claimants that arrive together can each block the other for an instant. */
const CLAIM_WAIT_MS = 50;
const READERS_WAIT_MS = 10_000;

export interface Owner {
  url: string;
  pid: number;
}

interface Address extends Owner {
  folder: string;
}

export interface FolderClaim {
  /** Tells other processes where to forward their calls. */
  announce(url: string): Promise<void>;
  /** Takes the address back. Call it before the port is given up, because another server may take the port. */
  withdraw(): Promise<void>;
  release(): Promise<void>;
}

/** Makes this process the folder's only owner, or gives `undefined` when it has one. Creates the folder. */
export async function claimFolder(dataDir: string): Promise<FolderClaim | undefined> {
  const ownerLock = await lockFolder(dataDir);
  if (!ownerLock) return undefined;
  const addressFile = join(dataDir, ADDRESS_FILE);
  let addressLock: FileLock | undefined;

  async function announce(url: string): Promise<void> {
    const address: Address = { url, pid: process.pid, folder: await realpath(dataDir) };
    await writeFile(`${addressFile}.new`, JSON.stringify(address));
    await rename(`${addressFile}.new`, addressFile);
    addressLock ??= lockFile(join(dataDir, ADDRESS_LOCK), READERS_WAIT_MS);
    if (!addressLock) throw unusableFolder(dataDir, `another process holds ${ADDRESS_LOCK}`);
  }

  async function withdraw(): Promise<void> {
    if (!addressLock) return;
    addressLock.release();
    addressLock = undefined;
    await rm(addressFile, { force: true });
  }

  return { announce, withdraw, release: () => withdraw().finally(ownerLock.release) };
}

/** The live process that serves this very folder. There is none while an owner is starting or closing. */
export async function findOwner(dataDir: string): Promise<Owner | undefined> {
  const addressLock = join(dataDir, ADDRESS_LOCK);
  if (!existsSync(addressLock) || !isLocked(addressLock)) return undefined;
  try {
    const { url, pid, folder }: Address = JSON.parse(await readFile(join(dataDir, ADDRESS_FILE), 'utf8'));
    // A lock moves with its folder, but the server goes on using the old path.
    return folder === (await realpath(dataDir)) ? { url, pid } : undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export async function makeFolder(dataDir: string): Promise<void> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw unusableFolder(dataDir, codeOf(error) === 'EEXIST' ? 'it is a file' : messageOf(error));
  });
}

async function lockFolder(dataDir: string): Promise<FileLock | undefined> {
  await makeFolder(dataDir);
  try {
    return lockFile(join(dataDir, OWNER_LOCK), CLAIM_WAIT_MS);
  } catch (error) {
    throw unusableFolder(dataDir, messageOf(error));
  }
}

function unusableFolder(dataDir: string, reason: string): CisternError {
  return new CisternError(
    'invalid_argument',
    `Cannot use ${dataDir} as the data folder: ${reason}`,
    'Give --data-dir, or CISTERN_DATA_DIR, a folder on a local disk that you can write to.',
  );
}
