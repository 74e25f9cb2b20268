import { messageOf } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { CATALOG_NAME } from '../../registry/iceberg-catalog.ts';
import { type Check, failed, ok } from './check.ts';
import { peekRegistry } from './registry.ts';

const INSTALL_RULES = 'Give Trino the access-control.properties and rules.json of deploy/trino, and restart it.';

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
    // The catalog's tables exist only once a server has started.
    if (await peekRegistry(examination)) await ask(`SHOW SCHEMAS FROM ${CATALOG_NAME}`);
    return ok(`Trino ${nodeVersion.version} runs queries, under access rules.`);
  },
  remedy: (cause) =>
    REMEDIES.find(([pattern]) => pattern.test(messageOf(cause)))?.[1] ?? 'Start Trino, or correct CISTERN_TRINO_URL.',
};
