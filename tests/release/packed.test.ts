import { join } from 'node:path';
import { test, vi } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { CHECKOUT, expectMainJob, installInProject, run } from '../support/install.ts';

vi.setConfig({ testTimeout: 600_000 });

test('a packed tarball does the main job', async () => {
  const folder = await newFolder();
  const tarball = (await run(CHECKOUT, 'npm', 'pack', '--silent', '--pack-destination', folder)).trim();
  await expectMainJob(await installInProject(join(folder, tarball)));
});
