import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { administer } from '../../scripts/services/databases.mjs';
import { openStack } from '../../scripts/services/stack.mjs';

/** Uses the stack that CISTERN_TEST_STACK names, and leaves it running, or else starts one for this run alone. */
export default async function setUp(project) {
  // Every project inherits this set-up, and the root's values reach them all.
  if (!project.isRootProject()) return undefined;
  const kept = process.env.CISTERN_TEST_STACK;
  const stack = await openStack(kept ?? (await mkdtemp(join(tmpdir(), 'cistern-stack-'))));
  const tearDown = async () => {
    if (kept) return;
    await stack.stop();
    await rm(stack.folder, { recursive: true, force: true });
  };
  const run = `run_${randomBytes(6).toString('hex')}`;
  try {
    await stack.start();
    await administer(stack.ports, 'mysql', `CREATE DATABASE ${run}`);
  } catch (error) {
    await tearDown();
    throw error;
  }
  project.provide('stack', { folder: stack.folder, ports: stack.ports, run });
  return tearDown;
}
