/** Kills the server in the middle of writes and upkeep, again and again. Usage: crash-test.mjs [rounds] */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crashRounds } from './crash/rounds.mjs';

const rounds = Number(process.argv[2] ?? 200);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error('The number of rounds must be a positive integer.');

const dataDir = await mkdtemp(join(tmpdir(), 'cistern-crash-'));
console.error(`If a round fails, its data stays in ${dataDir}`);
const counts = await crashRounds(dataDir, rounds, (round, { acknowledged }) => {
  if (round % 10 === 0) console.error(`${round} of ${rounds} kills, ${acknowledged} acknowledged writes`);
});
await rm(dataDir, { recursive: true, force: true, maxRetries: 5 });
console.log(
  `After ${rounds} kills, none of ${counts.acknowledged} acknowledged writes was lost, and no file was left.`,
);
console.log(
  `Of the unanswered writes, ${counts.unansweredAndWhole} were whole and ${counts.unansweredAndAbsent} absent.`,
);
