import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { claimFolder, findOwner } from '../../src/folder/ownership.ts';
import { CLIENTS, cistern, cisternJson, inline, newFolder, serve, stdioClient } from './processes.ts';

const append = (n) => inline('log', [{ n }], 'append');
const ALL_ROWS = { sql: 'select n from log order by n' };

test('commands started together on a new folder all land, once each', async () => {
  const folder = await newFolder();
  const numbers = [1, 2, 3, 4, 5, 6];
  await Promise.all(numbers.map((n) => cisternJson(folder, ['call', 'remember_dataset', JSON.stringify(append(n))])));
  expect((await cisternJson(folder, ['query', ALL_ROWS.sql])).rows.flat()).toEqual(numbers);
});

test('stdio clients started together share a folder, and outlive an owner that is killed or leaves', async () => {
  const folder = await newFolder();
  const clients = new Set(await Promise.all(Object.keys(CLIENTS).map((kind) => stdioClient(folder, { kind }))));
  let written = 0;
  const everyoneAppends = () =>
    Promise.all([...clients].map(({ call }) => call('remember_dataset', append(++written))));
  const removeOwner = async () => {
    const { pid } = await findOwner(folder);
    const owner = [...clients].find((client) => client.pid === pid);
    clients.delete(owner);
    return owner;
  };

  await everyoneAppends();
  const killed = await removeOwner();
  const interrupted = everyoneAppends();
  process.kill(killed.pid, 'SIGKILL');
  await interrupted;
  const leaving = await removeOwner();
  await Promise.all([everyoneAppends(), leaving.client.close()]);

  const [last] = clients;
  expect((await last.call('query_memory', ALL_ROWS)).rows.flat()).toEqual([1, 2, 3, 4, 5, 6]);
});

test('a write whose reply was lost with its owner is not repeated', async () => {
  const folder = await newFolder();
  const real = await serve(folder);
  const listing = await (await fetch(`${real.url}/api/tools`)).text();
  await real.stop();

  // Stands in for an owner that commits the write and then dies before it can answer.
  const claim = await claimFolder(folder);
  const doomed = createServer(async (request, response) => {
    if (request.method === 'GET') return response.end(listing);
    const body = await text(request);
    await claim.release();
    await cisternJson(folder, ['call', 'remember_dataset', body]);
    request.socket.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void doomed.close());
  await once(doomed, 'listening');
  await claim.announce(`http://127.0.0.1:${doomed.address().port}`);

  const reply = await cisternJson(folder, ['call', 'remember_dataset', JSON.stringify(append(7))]);
  expect(reply).toMatchObject({ version: 1, row_count: 1 });
  expect((await cisternJson(folder, ['query', ALL_ROWS.sql])).rows).toEqual([[7]]);
});

test('--toolsets gives a stdio client the same tools, whoever serves the folder', async () => {
  const flags = ['--toolsets', 'conversation'];
  const offerOf = async ({ client }) => [client.getInstructions(), (await client.listTools()).tools];
  const alone = await offerOf(await stdioClient(await newFolder(), { flags }));
  const folder = await newFolder();
  const { url } = await serve(folder);
  for (const more of [[], ['--url', url]]) {
    const guest = await stdioClient(folder, { flags: [...flags, ...more] });
    expect(await offerOf(guest)).toEqual(alone);
    await expect(guest.call('list_memory')).rejects.toThrow(/not_found.*There is no tool/);
    await guest.call('add_memory', { user_id: 'ann', content: 'Likes tea' });
  }
});

test('a stdio client is told of a toolset that it named and the owner does not serve', async () => {
  const folder = await newFolder();
  await serve(folder, ['--toolsets', 'datasets']);
  const { stderr } = await cistern(folder, ['serve', '--stdio', '--toolsets', 'datasets,tiers']);
  expect(stderr).toContain('does not serve "tiers"');
  expect((await cistern(folder, ['serve', '--stdio'])).stderr).toBe('');
});
