/** A server that someone else runs, as CISTERN_TEST_URL names it. It is known by its replies alone. */
import { randomUUID } from 'node:crypto';

const OWN_TENANT = `contract-${randomUUID()}`;

/** The operator's headers win, so they can also name a tenant. The subject is the tenant in the `identity` tenancy. */
export function headersFor({ tenantHeader, headers }, tenant) {
  return { [tenantHeader]: tenant, 'x-cistern-subject': tenant, ...headers };
}

/** A tool's reply or error, or with no tool the server's description. */
export async function ask(deployment, tenant, tool = '', args?) {
  const response = await fetch(`${deployment.url}/api/tools${tool && `/${tool}`}`, {
    method: tool ? 'POST' : 'GET',
    headers: { ...headersFor(deployment, tenant), 'content-type': 'application/json' },
    body: args && JSON.stringify(args),
    redirect: 'error',
  });
  return response.json();
}

/** Finds out what can be tested there, and stores nothing. */
export async function probeDeployment(env) {
  const given = Object.entries(JSON.parse(env.CISTERN_TEST_HEADERS ?? '{}'));
  const address = {
    url: env.CISTERN_TEST_URL.replace(/(\/mcp)?\/*$/, ''),
    tenantHeader: (env.CISTERN_TEST_TENANT_HEADER ?? 'x-cistern-tenant').toLowerCase(),
    headers: {
      ...(env.CISTERN_TEST_TOKEN && { authorization: `Bearer ${env.CISTERN_TEST_TOKEN}` }),
      ...Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value])),
    },
  };
  const fail = (reason) => {
    throw new Error(`${address.url} cannot be tested. ${reason}`);
  };
  const { tenant, instructions, tools, message } = await ask(address, OWN_TENANT).catch((error) =>
    fail(`It does not answer as Cistern does: ${(error.cause ?? error).message}`),
  );
  if (!tools) fail(`${message} Set CISTERN_TEST_TOKEN or CISTERN_TEST_HEADERS.`);
  const serves = (name) => tools.some((tool) => tool.name === name);
  if (!serves('forget_dataset')) fail('It does not serve the toolset "datasets".');
  const absent = { name: OWN_TENANT.replaceAll('-', '_'), purge: true };
  const purged = await ask(address, OWN_TENANT, 'forget_dataset', absent);
  if (purged.code !== 'not_found') fail(`The tests must be able to purge what they store. ${purged.message}`);
  return {
    ...address,
    dialect: instructions.includes('Trino') ? 'trino' : 'duckdb',
    hasTiers: serves('load_tier'),
    /** Set when the credentials decide the tenant. */
    onlyTenant: tenant === OWN_TENANT ? undefined : tenant,
  };
}
