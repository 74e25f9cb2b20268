import { rm } from 'node:fs/promises';
import { openServices } from '../backends.ts';
import { asOperator } from '../catalog/perform.ts';
import type { Call } from '../common/call.ts';
import { Closers } from '../common/closers.ts';
import { newId } from '../common/ids.ts';
import { folderLayout } from '../folder/layout.ts';
import { makeFolder } from '../folder/ownership.ts';
import type { Services } from '../services.ts';
import type { Settings } from '../settings/settings.ts';

/** Opens the back ends for one operator's command. It works in a folder of its own, so a server may be running. */
export async function withServices<Result>(
  settings: Settings,
  work: (services: Services) => Promise<Result>,
): Promise<Result> {
  const closers = new Closers();
  const guest = `operator-${newId()}`;
  await makeFolder(settings.dataDir);
  closers.add(() => rm(folderLayout(settings.dataDir, guest).work, { recursive: true, force: true }));
  try {
    // No caller's SQL runs here, so Trino need not be up.
    const services = await openServices({ ...settings, engine: 'duckdb' }, closers, guest);
    return await work(services).catch((error: unknown) => Promise.reject(services.registry.explain(error)));
  } finally {
    await closers.close();
  }
}

/** The same, under a lease that keeps the sweep from the work's files. */
export function operate<Result>(
  settings: Settings,
  signal: AbortSignal,
  work: (services: Services, call: Call) => Promise<Result>,
): Promise<Result> {
  return withServices(settings, (services) => asOperator(services, signal, (call) => work(services, call)));
}
