import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { withServer } from '../../benchmarks/support/server.mjs';
import { leftovers } from './leftovers.mjs';
import { Writer } from './writer.mjs';

/** Upkeep runs almost without a pause, and may take every superseded file. */
const SETTINGS = { CISTERN_RETENTION_DAYS: '0', CISTERN_UPKEEP_SECONDS: '0.05', CISTERN_RESULT_CACHE_MB: '0' };
const NAMES = ['first', 'second', 'third'];
const MOST_REPLIES = 18;
const MOST_DELAY_MS = 60;
/** Time to read the replies that were sent just before the kill. */
const LAST_REPLIES_MS = 50;

/** Kills a busy server `rounds` times, and throws if a restart shows damage. Gives the counts of writes. */
export async function crashRounds(dataDir, rounds, onRound = () => {}) {
  const counts = { acknowledged: 0, unansweredAndWhole: 0, unansweredAndAbsent: 0 };
  const writers = NAMES.map((name) => new Writer(name, counts));
  const afterRestart = (work) =>
    withServer(
      dataDir,
      async (server) => {
        await Promise.all(writers.map((writer) => writer.check(server.call)));
        await work(server);
        assert.doesNotMatch(server.log(), /upkeep failed|Background work failed|could not be compacted/);
      },
      SETTINGS,
    );
  for (let round = 1; round <= rounds; round += 1) {
    await afterRestart((server) => writeAndKill(server, writers));
    onRound(round, counts);
  }
  await afterRestart(async ({ call }) => {
    await Promise.all(writers.map((writer) => writer.forget(call)));
    assert.deepEqual(await leftovers(dataDir), []);
  });
  return counts;
}

async function writeAndKill({ pid, call }, writers) {
  let killed = false;
  const giveUp = new AbortController();
  // Counted in replies, or on a slow machine every kill would come while the workers start.
  let repliesLeft = randomInt(1, MOST_REPLIES);
  let onEnough;
  const enough = new Promise((resolve) => {
    onEnough = resolve;
  });
  const send = (tool, args) => call(tool, args, giveUp.signal).finally(() => --repliesLeft === 0 && onEnough());
  const writing = Promise.all(writers.map((writer) => writer.write(send, () => killed)));
  await Promise.race([writing, enough.then(() => sleep(randomInt(MOST_DELAY_MS)))]);
  killed = true;
  process.kill(pid, 'SIGKILL');
  await Promise.race([writing, sleep(LAST_REPLIES_MS)]);
  giveUp.abort();
  await writing;
}
