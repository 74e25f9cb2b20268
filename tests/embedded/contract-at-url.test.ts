import { execFile } from 'node:child_process';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { startIssuer } from '../support/issuer.ts';
import { startCistern } from '../support/server.ts';

const SECRET = 'proxy-secret-for-tests';
const headers = { 'x-cistern-proxy-secret': SECRET };

/** A deployment whose user has a dataset `salaries` and a forgotten `t`, which are names that the tests use too. */
async function deploy(settings = {}) {
  const server = await startCistern({ CISTERN_AUTH: 'proxy', CISTERN_PROXY_SECRET: SECRET, ...settings });
  onTestFinished(() => server.close());
  const user = await server.agent('default', { headers });
  for (const name of ['salaries', 't']) await user.remember(name, [{ n: 7 }]);
  await user.call('forget_dataset', { name: 't' });
  return { server, user };
}

const sending = (sent) => ({ CISTERN_TEST_HEADERS: JSON.stringify(sent) });

function runContract({ url }, credentials, files = []) {
  const env = { ...process.env, NO_COLOR: '1', CISTERN_TEST_URL: url, ...credentials };
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'vitest.contract.config.ts', ...files];
  return new Promise<{ status; output }>((resolve) => {
    execFile(process.execPath, args, { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, output: stdout + stderr }),
    );
  });
}

async function expectOnlyTheUsersData({ server, user }) {
  await user.call('restore_dataset', { name: 't' });
  expect(await user.rows('SELECT * FROM salaries, t')).toEqual([[7, 7]]);
  await server.stop();
  const registry = new Database(join(server.dataDir, 'registry.sqlite'));
  expect(registry.prepare('SELECT name FROM datasets ORDER BY name').pluck().all()).toEqual(['salaries', 't']);
  registry.close();
}

test('the contract suite runs at a URL in tenants of its own, and empties them', async () => {
  const deployed = await deploy();
  const { status, output } = await runContract(deployed.server, sending(headers), ['tenants', 'upsert', 'jobs']);
  expect(status, output).toBe(0);
  expect(output).toMatch(/Not checked.*calls that become jobs.*Test Files +2 passed/s);
  await expectOnlyTheUsersData(deployed);
});

test('where the credentials decide the tenant, it runs only what is safe beside its data', async () => {
  const deployed = await deploy({ CISTERN_TENANCY: 'shared' });
  const { status, output } = await runContract(deployed.server, sending(headers));
  expect(status, output).toBe(0);
  expect(output).toMatch(/Only one-tenant.test.ts runs.*"default".*Test Files +1 passed/s);
  await expectOnlyTheUsersData(deployed);
});

test('it signs in with a token', async () => {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  const server = await startCistern(issuer.settings);
  onTestFinished(() => server.close());
  const token = await issuer.token(server.url, { scope: 'cistern:admin' });
  const { status, output } = await runContract(server, { CISTERN_TEST_TOKEN: token });
  expect(status, output).toBe(0);
  expect(output).toMatch(/the tenant "ada".*Test Files +1 passed/s);
});

test('it does not start without credentials, or with ones that could not clean up', async () => {
  const { server } = await deploy();
  for (const [sent, reason] of [
    [{}, 'Set CISTERN_TEST_TOKEN or CISTERN_TEST_HEADERS'],
    [{ ...headers, 'x-cistern-scope': 'write' }, 'needs the scope cistern:admin'],
  ]) {
    expect(await runContract(server, sending(sent))).toEqual({ status: 1, output: expect.stringContaining(reason) });
  }
});
