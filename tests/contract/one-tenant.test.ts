/** These may run in a tenant that holds someone's data, so they use only names that nobody has, and purge those. */
import { randomUUID } from 'node:crypto';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
let agent: Agent;
const names = [];
beforeAll(async () => {
  agent = await server.agent();
});
afterAll(async () => {
  for (const name of names) {
    await agent.send('forget_dataset', { name, purge: true });
    expect(await agent.failure('inspect_dataset', { name })).toMatchObject({ code: 'not_found' });
  }
});

function newName() {
  names.push(`contract_${randomUUID().replaceAll('-', '')}`);
  return names.at(-1);
}

const FILE = 'id,zip\n1,00501\n9007199254740993,10001\n';

test('a file goes in by its link, and comes back unchanged as rows, as a file and as a stream', async () => {
  const name = newName();
  await agent.call('remember_dataset', { name, source: await agent.upload(FILE) });
  const sql = `SELECT * FROM ${name} ORDER BY id`;
  expect(await agent.rows(sql)).toEqual([
    [1, '00501'],
    ['9007199254740993', '10001'],
  ]);
  expect(String((await agent.download({ sql, fmt: 'csv' })).bytes).replaceAll('"', '')).toBe(FILE);
  const stream = await fetch((await agent.call('stream_dataset', { sql })).stream_url);
  expect([...tableFromIPC(await stream.arrayBuffer()).getChild('id')]).toEqual([1n, 9007199254740993n]);
});

test("an upload's page for a browser can be reached, and takes the file", async () => {
  const { browser_url: page, upload_handle: handle } = await agent.call('start_large_upload', { name: 'file' });
  expect(await (await fetch(page)).text()).toContain('type="file"');
  expect((await fetch(page, { method: 'PUT', body: FILE })).status).toBe(200);
  const source = { kind: 'upload_handle', handle };
  expect(await agent.call('remember_dataset', { name: newName(), source })).toMatchObject({ row_count: 2 });
});

test('a retry writes once, a derived dataset follows its source, and a change can be undone', async () => {
  const [name, total] = [newName(), newName()];
  await agent.remember(name, [{ n: 1 }]);
  await agent.call('derive_dataset', { new_name: total, sql: `SELECT CAST(sum(n) AS bigint) AS n FROM ${name}` });
  for (const _ of [1, 2]) await agent.remember(name, [{ n: 2 }], { mode: 'append', idempotency_key: name });
  await agent.call('refresh_dataset', { name: total });
  expect(await agent.rows(`SELECT n FROM ${total}`)).toEqual([[3]]);
  await agent.call('restore_dataset', { name: total });
  expect(await agent.rows(`SELECT n FROM ${total}`)).toEqual([[1]]);
});
