import { join } from 'node:path';
import pMap from 'p-map';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import type { Db } from '../../registry/tables.ts';
import type { Store } from '../../store/store.ts';
import type { OperatorContext } from '../context.ts';

const PARALLEL_FILES = 4;

/** An install that is only read. */
export interface Install {
  id: string;
  db: Db;
  store: Pick<Store, 'list' | 'uri'> & { copyTo(key: string, path: string): Promise<void> };
}

export interface CopyProgress {
  start(totalBytes: number): void;
  advance(bytes: number, label: string): void;
}

export interface Copy {
  source: Install;
  target: OperatorContext;
  progress: CopyProgress;
  call: Call;
  staging: string;
}

export interface FileMove {
  from: string;
  to: string;
  sizeBytes: number;
}

/** An object is whole or absent, so one of the right size is from an earlier run. */
export async function copyFiles(
  { source, target, progress, call, staging }: Copy,
  files: FileMove[],
  label: string,
): Promise<void> {
  const copyOne = async ({ from, to, sizeBytes }: FileMove): Promise<void> => {
    if ((await target.store.size(to)) !== sizeBytes) {
      const duplicate = join(staging, newId());
      await source.store.copyTo(from, duplicate).catch((cause: unknown) => {
        call.signal.throwIfAborted();
        const hint = 'Check the source, and the room in the data folder. Then run this again.';
        throw new CisternError('unavailable', `Cannot copy ${from}, a file of ${label}.`, hint, { cause });
      });
      await target.store.putFile(to, duplicate, call.signal);
    }
    progress.advance(sizeBytes, label);
  };
  await pMap(files, copyOne, { concurrency: PARALLEL_FILES, signal: call.signal });
}
