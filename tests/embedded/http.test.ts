import { once } from 'node:events';
import { readdir, rename } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { exchange, messageOf, postMcp } from '../support/raw.ts';
import { startCistern, useCistern } from '../support/server.ts';

const server = useCistern({ CISTERN_MAX_UPLOAD_MB: '1' });

const CREATE = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: {
    name: 'remember_dataset',
    arguments: { name: 't', mode: 'replace', source: { kind: 'inline', records: [{ n: 1 }] } },
  },
});
const create = (headers) => postMcp(server.url, CREATE, headers);

async function ownServer(settings) {
  const own = await startCistern(settings);
  onTestFinished(() => own.close());
  return own;
}

test('/ready follows the store, while /health only says that the process lives', async () => {
  const { url, dataDir } = await ownServer({});
  const probe = async (path) => {
    const { status, text } = await exchange(url + path);
    return { status, body: JSON.parse(text) };
  };
  expect(await probe('/ready')).toMatchObject({ status: 200, body: { ready: true, checks: expect.any(Object) } });
  await rename(join(dataDir, 'store'), join(dataDir, 'elsewhere'));
  const down = await probe('/ready');
  expect(down).toMatchObject({ status: 503, body: { ready: false } });
  expect(JSON.stringify(down)).not.toContain(dataDir);
  expect((await probe('/health')).status).toBe(200);
});

describe('a request', () => {
  test.each([
    { host: 'other.test' },
    { host: 'localhost.other.test' },
    { host: '127.0.0.1.other.test' },
    { origin: 'http://other.test' },
    { origin: 'http://localhost.other.test' },
    { origin: 'null' },
  ])('with %j is forbidden', async (headers) => {
    const replies = [
      await create(headers),
      await exchange(`${server.url}/api/tools`, { headers }),
      await exchange(`${server.url}/api/tools/list_memory`, { method: 'POST', headers, body: '{}' }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403]);
  });

  test.each(['localhost', '127.0.0.1', '[::1]'])('that names %s is served', async (name) => {
    const host = `${name}:${new URL(server.url).port}`;
    expect((await create({ host, origin: `http://${host}` })).status).toBe(200);
  });

  test('without a tenant is tenant "default"', async () => {
    expect(messageOf(await create({})).result.structuredContent.tenant).toBe('default');
  });

  test.each([[''], ['a\tb'], ['a'.repeat(300)], [['one', 'two']]])('with the tenant %j is refused', async (tenant) => {
    const { status, text } = await create({ 'x-cistern-tenant': tenant });
    expect([status, text]).toEqual([400, expect.stringContaining('x-cistern-tenant')]);
  });

  test.each(['{"cut off', '{"n": 9007199254740993, ', '', 'null', '[]', '{"jsonrpc": "1.0"}'])(
    'with the body %j gets a JSON-RPC error',
    async (body) => {
      const response = await postMcp(server.url, body);
      expect(response.status).toBe(400);
      expect(messageOf(response)).toMatchObject({ jsonrpc: '2.0', error: { code: expect.any(Number) } });
    },
  );

  test.each([
    ['POST', '/api/tools/list_memory', '{"cut off', 400, 'invalid_argument'],
    ['POST', '/api/tools/list_memory', '[]', 400, 'invalid_argument'],
    ['POST', '/api/tools/absent', '{}', 404, 'not_found'],
    ['GET', '/absent', undefined, 404, 'not_found'],
    ['GET', '/api/tools/%zz', undefined, 400, 'invalid_argument'],
  ])('to %s %s with %j gets the usual error', async (method, path, body, status, code) => {
    const reply = await exchange(server.url + path, { method, body, headers: { 'content-type': 'application/json' } });
    expect([reply.status, JSON.parse(reply.text)]).toEqual([
      status,
      { code, message: expect.any(String), hint: expect.any(String) },
    ]);
  });

  test.each(['1', '9007199254740993'])('nested 100,000 deep around %s is refused for that', async (n) => {
    const body = CREATE.replace('"n":1', `"n":${'['.repeat(100_000)}${n}${']'.repeat(100_000)}`);
    expect(messageOf(await postMcp(server.url, body)).error.data).toMatchObject({
      code: 'limit_exceeded',
      message: expect.stringContaining('nested'),
    });
  });
});

test('a host that is not loopback is refused before anything is bound', async () => {
  // With the port taken, a server that tried to bind would report that instead, and could expose nothing.
  const holder = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void holder.close());
  await once(holder, 'listening');
  const dataDir = join(server.dataDir, 'unused');
  const settings = { CISTERN_HOST: '0.0.0.0', CISTERN_PORT: `${holder.address().port}`, CISTERN_DATA_DIR: dataDir };
  await expect(startCistern(settings)).rejects.toThrow('loopback only');
  await expect(readdir(dataDir)).rejects.toThrow('ENOENT');
});

describe('a link', () => {
  async function startUpload() {
    const agent = await server.agent();
    const { upload_handle: handle, presigned_url: link } = await agent.call('start_large_upload', { name: 't' });
    return { agent, link, args: { name: 't', source: { kind: 'upload_handle', handle } } };
  }

  test('expires', async () => {
    const agent = await (await ownServer({ CISTERN_LINK_SECONDS: '1' })).agent();
    for (const [method, reply] of [
      ['GET', await agent.call('export_dataset', { sql: 'select 1 as n' })],
      ['PUT', await agent.call('start_large_upload', { name: 't' })],
    ]) {
      expect(reply.expires_in_seconds).toBe(1);
      await expect
        .poll(() => exchange(reply.presigned_url, { method }), { timeout: 60_000, interval: 200 })
        .toMatchObject({ status: 403, text: expect.stringContaining('expired') });
    }
  });

  test('allows one method, and cannot be extended', async () => {
    const { agent, link } = await startUpload();
    const download = (await agent.call('export_dataset', { sql: 'select 1 as n' })).presigned_url;
    const replies = [
      await exchange(link),
      await exchange(download, { method: 'PUT', body: 'x' }),
      await exchange(download.replace('expires=', 'expires=9')),
      await exchange(download.split('?')[0]),
    ];
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect((await exchange(download)).status).toBe(200);
  });

  test.each(['application/json', 'application/x-www-form-urlencoded', 'text/csv', 'csv', ''])(
    'takes a file of the content type %j as it is',
    async (type) => {
      const { agent, link, args } = await startUpload();
      await exchange(link, { method: 'PUT', headers: { 'content-type': type }, body: 'n\n1\n' });
      expect(await agent.call('remember_dataset', args)).toMatchObject({ row_count: 1 });
    },
  );

  test.each([
    ['Content-Length: 100', 'n\n1\n2\n'],
    ['Transfer-Encoding: chunked', '6\r\nn\n1\n2\n\r\n'],
  ])('never takes an upload that broke off for whole (%s)', async (framing, part) => {
    const { agent, link, args } = await startUpload();
    const { hostname, host, port, pathname, search } = new URL(link);
    const socket = connect(Number(port), hostname);
    socket.write(`PUT ${pathname}${search} HTTP/1.1\r\nHost: ${host}\r\n${framing}\r\n\r\n${part}`);
    expect(await agent.failure('remember_dataset', args)).toMatchObject({ code: 'not_found' });
    await once(socket.end().resume(), 'close');
    expect(await agent.failure('remember_dataset', args)).toMatchObject({ code: 'not_found' });

    await exchange(link, { method: 'PUT', body: 'n\n1\n2\n3\n' });
    expect(await agent.call('remember_dataset', args)).toMatchObject({ row_count: 3 });
  });

  test('refuses a file over the limit, whether or not its size is announced', async () => {
    const { agent, link, args } = await startUpload();
    const body = '1\n'.repeat(2 ** 19 + 1);
    const announced = await agent.failure('start_large_upload', { name: 't', size_bytes: body.length });
    expect(announced.code).toBe('limit_exceeded');
    for (const sent of [body, new Blob([body]).stream()]) {
      const response = await fetch(link, { method: 'PUT', body: sent, duplex: 'half' });
      expect([response.status, (await response.json()).code]).toEqual([413, 'limit_exceeded']);
    }
    expect(await agent.failure('remember_dataset', args)).toMatchObject({ code: 'not_found' });
  });

  test('does not revive a handle that was used', async () => {
    const { agent, link, args } = await startUpload();
    await exchange(link, { method: 'PUT', body: 'n\n1\n' });
    await agent.call('remember_dataset', args);
    await exchange(link, { method: 'PUT', body: 'n\n2\n' });
    expect(await agent.failure('remember_dataset', { ...args, mode: 'append' })).toMatchObject({ code: 'not_found' });
  });
});
