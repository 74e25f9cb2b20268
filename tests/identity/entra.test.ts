import { UnauthorizedError } from '@modelcontextprotocol/client';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { cistern, inline, newFolder } from '../cli/processes.ts';
import { startEntraStandIn } from '../support/issuer.ts';
import { logIn, selfRegisteringClient } from '../support/oauth-clients.ts';
import { exchange } from '../support/raw.ts';
import { useCistern } from '../support/server.ts';

const entra = await startEntraStandIn();
afterAll(entra.close);
const server = useCistern({ ...entra.settings, CISTERN_TOOLSETS: 'datasets' });

test('the official client is told the prefixed scopes, at first and to step up', async () => {
  const { kept, newClient, newTransport } = selfRegisteringClient(server.url);
  const approve = async (transport) => transport.finishAuth((await entra.approve(kept.page, 'ada')).searchParams);
  const first = newTransport();
  await expect(newClient().connect(first)).rejects.toThrow(UnauthorizedError);
  await approve(first);
  const [client, transport] = [newClient(), newTransport()];
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  expect(await call('remember_dataset', inline('t', [{ n: 1 }]))).toMatchObject({ tenant: 'ada' });

  const purge = () => call('forget_dataset', { name: 't', purge: true });
  await expect(purge()).rejects.toThrow(UnauthorizedError);
  await approve(transport);
  await purge();
  expect(await call('list_memory', {})).toMatchObject({ datasets: [] });
});

test('cistern login learns the prefix from the server, and does not force consent', async () => {
  const folder = await newFolder();
  const outcome = await logIn(folder, ['--url', server.url, '--scope', 'read'], async (page) => {
    const { searchParams } = new URL(page);
    expect(searchParams.get('scope')).toBe(`${entra.scopePrefix}cistern:read offline_access`);
    expect(searchParams.has('prompt')).toBe(false);
    await exchange(await entra.approve(page, 'lin'));
  });
  expect(outcome).toMatchObject({ status: 0, stderr: '' });
  expect(await cistern(folder, ['ls', '--url', server.url])).toMatchObject({ status: 0 });
});
