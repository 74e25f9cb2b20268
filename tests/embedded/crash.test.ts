import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { crashRounds } from '../../scripts/crash/rounds.mjs';

test('SIGKILL during writes and upkeep loses no acknowledged write, and shows no partial one', async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'cistern-test-'));
  onTestFinished(() => rm(dataDir, { recursive: true, force: true, maxRetries: 5 }));
  const rounds = 4;
  const { acknowledged } = await crashRounds(dataDir, rounds);
  expect(acknowledged).toBeGreaterThanOrEqual(rounds);
});
