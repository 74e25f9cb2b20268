import { randomUUID } from 'node:crypto';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { backend, inDialect } from '../support/backend.ts';
import { messageOf, postMcp } from '../support/raw.ts';
import { startCistern, useCistern } from '../support/server.ts';

const SECRET = 'a-secret-for-this-test';
const SETTINGS = { CISTERN_AUTH: 'proxy', CISTERN_PROXY_SECRET: SECRET, CISTERN_TOOLSETS: 'datasets' };
const server = useCistern(SETTINGS);

const ENDLESS = inDialect({
  duckdb: 'SELECT count(*) AS n FROM range(10000000) a(x), range(10000000) b(y) WHERE x + y = -1',
  trino: `SELECT count(*) AS n FROM UNNEST(sequence(1, 10000)) a(x), UNNEST(sequence(1, 10000)) b(y),
    UNNEST(sequence(1, 10000)) c(z) WHERE x + y + z = -1`,
});
const INFO = { name: 'test', version: '1' };

const identity = () => ({
  'x-cistern-proxy-secret': SECRET,
  'x-cistern-tenant': randomUUID(),
  'x-cistern-subject': 'a',
});
const post = (to, headers, message) => postMcp(to.url, JSON.stringify({ jsonrpc: '2.0', ...message }), headers);
const cancel = (to, headers, requestId) =>
  post(to, headers, { method: 'notifications/cancelled', params: { requestId } });
const derivation = (sql) => ({ name: 'derive_dataset', arguments: { new_name: 't', sql, mode: 'replace' } });

async function derive(headers, id, sql) {
  const { result } = messageOf(await post(server, headers, { id, method: 'tools/call', params: derivation(sql) }));
  return JSON.parse(result.content[0].text);
}

async function openSession(caller = identity(), protocolVersion = '2025-06-18') {
  const params = { protocolVersion, capabilities: {}, clientInfo: INFO };
  const { headers } = await post(server, caller, { id: 0, method: 'initialize', params });
  return { ...caller, 'mcp-session-id': headers['mcp-session-id'], 'mcp-protocol-version': protocolVersion };
}

/** A query that sends progress has begun. */
async function startEndless(headers, id) {
  const params = { ...derivation(ENDLESS), _meta: { progressToken: 1 } };
  const response = await fetch(`${server.url}/mcp`, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }),
  });
  const events = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const readUntil = async (pattern) => {
    let text = '';
    while (!pattern.test(text)) text += (await events.read()).value ?? expect.unreachable(text);
  };
  await readUntil(/notifications\/progress/);
  return () => readUntil(/code\W+cancelled/);
}

test('a call that the 1.x client cancels stops, and writes nothing', async () => {
  const client = new Client(INFO);
  const requestInit = { headers: identity() };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
  onTestFinished(() => client.close());
  const stop = new AbortController();
  const options = { signal: stop.signal, onprogress: () => stop.abort() };
  await expect(client.callTool(derivation(ENDLESS), undefined, options)).rejects.toThrow();
  // Writes to one name take turns, so this one waits for the other to end.
  expect((await client.callTool(derivation('SELECT 1 AS n'))).structuredContent).toMatchObject({ version: 1 });
});

test.each(['2025-03-26', '2025-06-18', '2025-11-25'])(
  'on %s, a cancel that overtakes its call stops it',
  async (version) => {
    const session = await openSession(identity(), version);
    expect((await cancel(server, session, 1)).status).toBe(202);
    expect(await derive(session, 1, 'SELECT 1 AS n')).toMatchObject({ code: 'cancelled' });
    expect(await derive(session, '1', 'SELECT 1 AS n')).toMatchObject({ version: 1 });
  },
);

test('no other session, subject or tenant cancels a call, and neither does a client without a session', async () => {
  const session = await openSession();
  const { 'mcp-session-id': _, ...sessionless } = session;
  for (const other of [
    await openSession(sessionless),
    { ...session, 'x-cistern-subject': 'b' },
    { ...session, 'x-cistern-tenant': randomUUID() },
    sessionless,
  ]) {
    expect((await cancel(server, other, 1)).status).toBe(202);
  }
  expect(await derive(session, 1, 'SELECT 1 AS n')).toMatchObject({ version: 1 });
  expect(await derive(sessionless, 1, 'SELECT 1 AS n')).toMatchObject({ version: 2 });
});

test('a session outlives a restart, and its cancels work through any replica', async () => {
  const session = await openSession();
  await server.restart();
  const replica = backend.name === 'embedded' ? undefined : await startCistern(SETTINGS);
  onTestFinished(() => replica?.close());
  const untilCancelled = await startEndless(session, 1);
  await cancel(replica ?? server, session, 1);
  await untilCancelled();
  await cancel(replica ?? server, session, 2);
  expect(await derive(session, 2, 'SELECT 1 AS n')).toMatchObject({ code: 'cancelled' });
  expect(await derive(session, 3, 'SELECT 1 AS n')).toMatchObject({ version: 1 });
});
