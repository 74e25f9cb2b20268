import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import { clickhouseUrl, registryUrl, storeSettings, trinoSettings } from '../../scripts/services/settings.mjs';

/** The real services' `folder` and `ports`, under `npm run test:cluster`. */
export const stack = inject('stack');

/** The live server that `npm run test:contract` is aimed at, if any. */
export const deployment = inject('deployment');

/** Settings beside the data folder. Servers on a shared registry see each other's tenants. */
const BACKENDS = {
  embedded: () => ({ dialect: 'duckdb', env: {} }),
  'mysql-s3': () => ({ dialect: 'duckdb', env: installSettings('mysql', stack.run) }),
  'clickhouse-http': () => ({
    dialect: 'duckdb',
    env: { CISTERN_CLICKHOUSE_URL: ownClickhouse() },
  }),
  trino: () => ({ dialect: 'trino', env: trinoSettings(stack.ports) }),
  deployed: () => ({ dialect: deployment.dialect, env: {} }),
};

const name = deployment ? 'deployed' : (inject('backend') ?? 'embedded');

/** The parts that the contract suite runs on. Each Vitest project names one. */
export const backend = { name, ...BACKENDS[name]() };

/** Picks what to send, or to expect, where the engines' SQL differs. */
export function inDialect(choices) {
  return choices[backend.dialect];
}

/** A database for this test file alone, because a server embeds every record in its own. */
function ownClickhouse() {
  const url = new URL(process.env.CISTERN_TEST_CLICKHOUSE_URL ?? clickhouseUrl(stack.ports));
  url.pathname = `cistern_test_${randomBytes(6).toString('hex')}`;
  return url.href;
}

function installSettings(server, database, s3Server?) {
  return {
    ...storeSettings(stack.ports, database, s3Server),
    CISTERN_REGISTRY_URL: registryUrl(stack.ports, server, database),
  };
}

/** The settings of an empty install: a new database on `postgres` or `mysql`, and a new prefix on S3. */
export async function freshInstall(server, s3Server = 'minio') {
  const { administer } = await import('../../scripts/services/databases.mjs');
  const database = `test_${randomBytes(6).toString('hex')}`;
  await administer(stack.ports, server, `CREATE DATABASE ${database}`);
  return installSettings(server, database, s3Server);
}
