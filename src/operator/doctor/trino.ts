import { messageOf } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { isRegistryFault, type QueryFailure } from '../../engines/trino/errors.ts';
import { CATALOG_NAME } from '../../registry/iceberg-catalog.ts';
import { type Check, failed, ok } from './check.ts';
import { peekRegistry } from './registry.ts';

const INSTALL_RULES = 'Give Trino the access-control.properties and rules.json of deploy/trino, and restart it.';

const CHECK_REGISTRY =
  'Start PostgreSQL, or correct REGISTRY_JDBC_URL, REGISTRY_USER and REGISTRY_PASSWORD where Trino runs.';

const REMEDIES: [cause: RegExp, hint: string][] = [
  [/status code 40[13]/, 'Correct CISTERN_TRINO_USER and CISTERN_TRINO_PASSWORD, or CISTERN_TRINO_TOKEN.'],
  [
    /certificate|ENOENT/i,
    "Set CISTERN_TRINO_CA_FILE to the PEM file of the authority that signed Trino's certificate.",
  ],
  [/INVALID_SESSION_PROPERTY/, 'Correct CISTERN_TRINO_SESSION. SHOW SESSION in Trino lists the properties.'],
  [/cannot impersonate/, 'Make CISTERN_TRINO_USER the original_user of the impersonation rule in rules.json.'],
  [/PERMISSION_DENIED/, INSTALL_RULES],
  [
    /CATALOG_NOT_FOUND|ICEBERG|GENERIC/,
    'Give Trino deploy/trino/catalog/cistern.properties, with this registry and store.',
  ],
];

export const trinoCheck: Check = {
  name: 'trino',
  applies: ({ engine }) => engine === 'trino',
  needs: ['settings', 'registry'],
  async run(examination) {
    const { settings, closers, signal } = examination;
    const { TrinoClient } = await import('../../engines/trino/client.ts');
    const client = new TrinoClient(settings);
    closers.add(() => client.close());
    const { starting, nodeVersion } = await client.info();
    if (starting) return failed('Trino is still starting.', 'Wait, and run this again.');

    const ask = (sql: string): Promise<unknown> => client.all({ sql, user: `q0_read_${newId()}` }, signal);
    await ask('SELECT 1');
    const confined = await ask('SELECT count(*) FROM system.runtime.nodes').then(
      () => false,
      (error: unknown) => messageOf(error).startsWith('PERMISSION_DENIED') || Promise.reject(error),
    );
    if (!confined)
      return failed('Trino does not confine queries, so only the guard keeps tenants apart.', INSTALL_RULES);
    const working = `Trino ${nodeVersion.version} runs queries, under access rules.`;
    // The catalog's tables exist only once a server has started.
    if (!(await peekRegistry(examination))) return ok(working);
    const unreachable = await client.reachCatalog(signal).then(() => undefined, registryFault);
    if (unreachable) return failed(`Trino cannot use the registry: ${unreachable}`, CHECK_REGISTRY);
    if (!(await ask(`SHOW SCHEMAS FROM ${CATALOG_NAME}`).then(() => undefined, registryFault))) return ok(working);
    return {
      status: 'warning',
      message: `${working} Its pooled connection to PostgreSQL was closed, as by a restart, and it opens no other.`,
      hint: 'Cistern does not use that connection. Restart Trino before you run SHOW or CREATE TABLE in it yourself.',
    };
  },
  remedy: (cause) =>
    REMEDIES.find(([pattern]) => pattern.test(messageOf(cause)))?.[1] ?? 'Start Trino, or correct CISTERN_TRINO_URL.',
};

/** What PostgreSQL's driver said within Trino. Any other failure is thrown again. */
function registryFault(error: unknown): string {
  if (!isRegistryFault(error)) throw error;
  const said = (error as QueryFailure).causes.find((cause) => cause.startsWith('org.postgresql.')) ?? '';
  return said.replace(/^\S+ /, '');
}
