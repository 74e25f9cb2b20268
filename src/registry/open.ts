import type { Settings } from '../settings/settings.ts';
import type { Disk } from '../store/disk.ts';
import type { RegistryBackend } from './backend.ts';

/** Drivers are loaded on demand, so that a laptop never pays for them. */
export async function registryBackend(
  { registryUrl: url, registryTimeoutSeconds }: Settings,
  sqlitePath: string,
  disk?: Disk,
): Promise<RegistryBackend> {
  if (url === undefined) return (await import('./sqlite/backend.ts')).sqliteBackend(sqlitePath, disk);
  const timeoutMs = Math.ceil(registryTimeoutSeconds * 1000);
  if (url.startsWith('mysql:')) return (await import('./mysql/backend.ts')).mysqlBackend(url, timeoutMs);
  return (await import('./postgres/backend.ts')).postgresBackend(url, timeoutMs);
}
