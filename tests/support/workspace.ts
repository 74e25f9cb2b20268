import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import '../../src/workers/process/exact-driver.ts';
import { Session } from '../../src/relations/session.ts';

export async function temporaryFolder() {
  return realpath(await mkdtemp(join(tmpdir(), 'cistern-test-')));
}

/** A locked DuckDB session in this process, for tests of code that otherwise runs in a worker. */
export async function openWorkspace() {
  const directory = await temporaryFolder();
  const session = await Session.open({
    directories: [directory],
    spillDirectory: join(directory, 'spill'),
    memoryLimitMb: 900,
  });
  const close = async () => {
    session.close();
    await rm(directory, { recursive: true, force: true });
  };
  return { session, directory, close };
}
