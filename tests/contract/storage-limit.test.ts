import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { inline } from '../support/agent.ts';
import { backend } from '../support/backend.ts';
import { numbers } from '../support/numbers.ts';
import { runCommand, useCistern } from '../support/server.ts';

const server = useCistern({ CISTERN_TENANT_STORAGE_MB: '1' });
const onS3 = Boolean(backend.env.CISTERN_STORE_URL);

const KB = 1024;
const OVER = { code: 'limit_exceeded', message: expect.stringContaining('may store 1 MB') };

/** Rows of 10 KB each. */
const load = (into, count, { from = 0, domain = 'd' } = {}) => ({
  domain,
  into,
  rows: Array.from({ length: count }, (_, at) => ({
    id: String(from + at),
    [{ events: 'message', records: 'body', entities: 'note' }[into]]: 'word '.repeat(2 * KB),
  })),
});
/** About 700 KB. */
const dataset = (new_name) => ({
  new_name,
  sql: `SELECT sqrt(n) AS n FROM ${numbers(90_000)}`,
});
const texts = (count) => `SELECT rpad('', 100, 'x') AS text FROM ${numbers(count)}`;
const put = (url, body) => fetch(url, { method: 'PUT', body, duplex: 'half' });

test.each(['events', 'records', 'entities'])('%s count, and erasing them gives the room back', async (into) => {
  const [agent, other] = [await server.agent(), await server.agent()];
  await agent.call('load_tier', load(into, 60));
  expect(await agent.failure('load_tier', load(into, 60, { from: 60 }))).toMatchObject(OVER);
  expect(await agent.failure('derive_dataset', dataset('t'))).toMatchObject(OVER);
  await other.call('load_tier', load(into, 60));
  expect((await agent.call('forget_memory', { domain: 'd' })).erased[into]).toBe(60);
  await agent.call('derive_dataset', dataset('t'));
  expect(await agent.failure('load_tier', load(into, 60))).toMatchObject(OVER);
  await agent.call('forget_dataset', { name: 't', purge: true });
  await agent.call('load_tier', load(into, 60));
});

test('a replaced row counts once, and writes that overlap cannot pass the limit together', async () => {
  const agent = await server.agent();
  for (let round = 0; round < 5; round += 1) await agent.call('load_tier', load('entities', 30));
  const writes = Array.from({ length: 6 }, (_, at) =>
    agent.send('load_tier', load('entities', 30, { domain: `d${at}` })),
  );
  expect((await Promise.all(writes)).filter(({ isError }) => !isError)).toHaveLength(2);
  expect(await agent.rows('SELECT count(*) FROM graph.entities')).toEqual([[90]]);
});

test.each(['records', 'entities'])('%s that fill most of the room can be loaded again, but not grow', async (into) => {
  const agent = await server.agent();
  for (let round = 0; round < 3; round += 1) await agent.call('load_tier', load(into, 90));
  expect(await agent.failure('load_tier', load(into, 90, { from: 30 }))).toMatchObject(OVER);
  expect((await agent.call('forget_memory', { domain: 'd' })).erased[into]).toBe(90);
});

test('what counts leaves out the write that is refused', async () => {
  const agent = await server.agent();
  await agent.call('load_tier', load('events', 50));
  const { hint } = await agent.failure('load_tier', load('events', 60));
  expect(hint).toMatch(/datasets 0\.0 MB, tier rows 0\.5 MB, uploads 0\.0 MB, exports 0\.0 MB/);
  for (const [tool, args] of [
    ['export_dataset', { sql: texts(6000), fmt: 'csv' }],
    ['start_large_upload', { name: 'u', size_bytes: 600 * KB }],
    ['derive_dataset', dataset('t')],
  ]) {
    expect(await agent.failure(tool, args), tool).toMatchObject({ ...OVER, hint });
  }
  if (onS3) return;
  const { presigned_url: link } = await agent.call('start_large_upload', { name: 'u' });
  expect(await (await put(link, Buffer.alloc(600 * KB))).json()).toMatchObject({ ...OVER, hint });
});

test('a case, messages and a load of many batches are refused whole', async () => {
  const agent = await server.agent();
  await agent.call('load_tier', load('events', 60));
  await agent.remember('one', [{ n: 1 }]);
  const messages = Array.from({ length: 30 }, () => ({ role: 'user', content: 'word '.repeat(2 * KB) }));
  for (const [tool, args] of [
    ['create_case', { domain: 'd', title: 'All' }],
    ['add_messages', { user_id: 'ada', session_id: '1', messages }],
    ['load_tier', { domain: 'd', into: 'entities', sql: `SELECT CAST(n AS varchar) AS id FROM ${numbers(30_000)}` }],
  ]) {
    expect(await agent.failure(tool, args), tool).toMatchObject(OVER);
  }
  const { datasets } = await agent.call('list_memory');
  expect(
    datasets
      .filter(({ row_count }) => row_count > 0)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['hot.events', 'one']);
});

test('an upload counts until it is remembered, and then only its dataset does', async () => {
  const agent = await server.agent();
  expect(await agent.failure('start_large_upload', { name: 'u', size_bytes: 2048 * KB })).toMatchObject(OVER);
  const source = await agent.upload(`n\n${'1000000\n'.repeat(100 * KB)}`);
  expect(await agent.failure('derive_dataset', dataset('t'))).toMatchObject(OVER);
  expect(await agent.failure('start_large_upload', { name: 'u', size_bytes: 500 * KB })).toMatchObject(OVER);
  await agent.call('remember_dataset', { name: 'u', source });
  await agent.call('derive_dataset', dataset('t'));
});

test('a link that is sent more than fits does not keep it', async () => {
  const agent = await server.agent();
  const { presigned_url: link, upload_handle: handle } = await agent.call('start_large_upload', { name: 'u' });
  const body = Buffer.alloc(1500 * KB, '1\n');
  if (onS3) {
    expect((await put(link, body)).ok).toBe(true);
    expect(await agent.failure('remember_dataset', { name: 't', source: inline([{ n: 1 }]) })).toMatchObject(OVER);
    expect((await runCommand(server.env, ['gc'])).status).toBe(0);
  } else {
    for (const sent of [body, Readable.from([body])]) expect(await (await put(link, sent)).json()).toMatchObject(OVER);
  }
  const source = { kind: 'upload_handle', handle };
  expect(await agent.failure('remember_dataset', { name: 'u', source })).toMatchObject({ code: 'not_found' });
  await agent.remember('t', [{ n: 1 }]);
});

test('exports count, and a purge frees them', async () => {
  const agent = await server.agent();
  await agent.call('derive_dataset', { new_name: 't', sql: texts(6000) });
  await agent.call('export_dataset', { name: 't', fmt: 'csv' });
  expect(await agent.failure('export_dataset', { name: 't', fmt: 'csv' })).toMatchObject(OVER);
  expect(await agent.failure('derive_dataset', dataset('big'))).toMatchObject(OVER);
  await agent.call('forget_dataset', { name: 't', purge: true });
  await agent.call('derive_dataset', dataset('big'));
});

test('rows that were stored without a limit count, and what expires gives its room back', async () => {
  await server.restart({ settings: { CISTERN_TENANT_STORAGE_MB: '' } });
  const [early, brief] = [await server.agent(), await server.agent()];
  await early.call('load_tier', load('records', 150));
  await server.restart({ settings: { CISTERN_HOT_HOURS: '0.001', CISTERN_LINK_SECONDS: '1' } });
  expect(await early.failure('add_memory', { user_id: 'ada', content: 'Likes tea' })).toMatchObject(OVER);
  await early.call('forget_memory', { domain: 'd' });
  await early.call('add_memory', { user_id: 'ada', content: 'Likes tea' });

  await brief.call('export_dataset', { sql: texts(4000), fmt: 'csv' });
  await brief.call('load_tier', load('events', 50));
  await expect
    .poll(async () => (await brief.send('derive_dataset', dataset('t'))).isError, { timeout: 60_000, interval: 500 })
    .toBeFalsy();
});
