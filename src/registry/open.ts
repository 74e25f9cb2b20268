import type { RegistryBackend } from './backend.ts';

/** Drivers are loaded on demand, so that a laptop never pays for them. */
export async function registryBackend(url: string | undefined, sqlitePath: string): Promise<RegistryBackend> {
  if (url === undefined) return (await import('./sqlite/backend.ts')).sqliteBackend(sqlitePath);
  if (url.startsWith('mysql:')) return (await import('./mysql/backend.ts')).mysqlBackend(url);
  return (await import('./postgres/backend.ts')).postgresBackend(url);
}
