/**
 * chdb takes a write that failed for one that worked, and only counts it. On a full disk it would acknowledge a cut-off
 * part, and delete the sound parts that a cut-off merge replaced. So the engine ends at the first such write: its next
 * start sets the damaged parts aside, and goes back to their sources.
 */
import { statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { FAILED_WRITE_MARK } from './protocol.ts';

/** Well within the second for which replaced parts are kept at least. */
const POLL_MS = 100;
/** A disk with more room than this does not fill between two polls. */
const AMPLE_BYTES = 4 * 2 ** 30;
/** There is no row while the count is zero, and no text is the number 0. The older planner is the quicker for this. */
const FAILED_WRITES = `SELECT value FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'
  SETTINGS enable_analyzer = 0, max_threads = 1`;
/** A write that has ended waits this long for those beside it, since a check takes a good part of a small write's time. */
const SHARING_MS = 4;

type Checked = <Result>(write: Promise<Result>) => Promise<Result>;

/** Watches the merges in the background. Every write must pass what this returns before it is answered. */
export function watchWrites(folder: string, query: (sql: string) => string, end: () => void): Checked {
  // Nothing reads this file, so the engine can start and be read without room for it.
  const harmless = statSync(join(folder, 'status'), { throwIfNoEntry: false })?.size === 0 ? 1 : 0;
  const check = (): void => {
    if (Number(query(FAILED_WRITES)) <= harmless) return;
    try {
      writeFileSync(join(folder, FAILED_WRITE_MARK), '');
    } finally {
      end();
    }
  };
  let wasShort = false;
  setInterval(() => {
    const { bavail, bsize } = statfsSync(folder);
    const isShort = bavail * bsize < AMPLE_BYTES;
    if (isShort || wasShort) check();
    wasShort = isShort;
  }, POLL_MS);
  check();
  return afterEach(check);
}

function afterEach(check: () => void): Checked {
  const running = new Set<Promise<unknown>>();
  let coming: Promise<void> | undefined;
  const checkSoon = async (): Promise<void> => {
    await Promise.race([Promise.allSettled(running), sleep(SHARING_MS)]);
    // The writes that were waited for join meanwhile. One that ends later gets a check of its own.
    await nextTurn();
    coming = undefined;
    check();
  };
  return (write) => {
    running.add(write);
    return write.finally(() => {
      running.delete(write);
      coming ??= checkSoon();
      return coming;
    });
  };
}
