import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Closers } from '../../common/closers.ts';
import { newId } from '../../common/ids.ts';
import { checkCombinations } from '../../settings/combinations.ts';
import { Disk } from '../../store/disk.ts';
import { WorkerPool } from '../../workers/pool.ts';
import { type Check, failed, ok } from './check.ts';

export const settingsCheck: Check = {
  name: 'settings',
  async run({ settings }) {
    checkCombinations(settings);
    return ok(`The engine is ${settings.engine}, and the auth mode is ${settings.auth}.`);
  },
};

export const dataFolderCheck: Check = {
  name: 'data folder',
  async run({ settings: { dataDir }, closers }) {
    // Not created here, since the server may run as another user.
    let nearest = dataDir;
    while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
    if (new Disk(nearest).full) {
      return failed(
        `The disk of ${dataDir} is full, so every write fails.`,
        'Free some room: purge a dataset, or run `cistern gc`.',
      );
    }
    await writeFile(join(await scratchFolder(nearest, closers), 'probe'), 'probe');
    return ok(`${dataDir} ${nearest === dataDir ? 'is writable' : 'will be made at the first start'}.`);
  },
  remedy: () => 'Set CISTERN_DATA_DIR to a folder that this user can write to, on a disk with free space.',
};

export const workerCheck: Check = {
  name: 'worker',
  async run({ settings, closers, signal }) {
    const spillFolder = await scratchFolder(tmpdir(), closers);
    const pool = new WorkerPool({ memoryMb: settings.memoryMb, size: settings.workers, spillFolder });
    closers.add(() => pool.close());
    const input = { sql: 'SELECT 1' };
    await pool.run(
      { task: 'readFacts', input, tenantId: newId(), directories: [spillFolder] },
      { signal, report: () => {} },
    );
    return ok('A DuckDB worker starts and answers.');
  },
  remedy: () => "Check CISTERN_MEMORY_MB, and install Cistern on this machine so that DuckDB's library fits it.",
};

export async function scratchFolder(parent: string, closers: Closers): Promise<string> {
  const folder = await mkdtemp(join(parent, 'cistern-doctor-'));
  closers.add(() => rm(folder, { recursive: true, force: true }));
  return realpath(folder);
}
