// Trino behind a gateway, which may ask for patience or lack a route.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { afterAll, afterEach, expect, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import { TRINO_VERSION } from '../../scripts/services/trino.mjs';
import { stack } from '../support/backend.ts';
import { useCistern } from '../support/server.ts';

/** Answers a request in Trino's place, and says whether it did. */
let intercept: ((request, response) => unknown) | undefined;

const gateway = createServer((request, response) => {
  if (intercept?.(request, response)) return;
  const { method, url: path, headers } = request;
  const onward = forward({ host: '127.0.0.1', port: stack.ports.trino, method, path, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  request.pipe(onward.on('error', () => response.destroy()));
});
await once(gateway.listen(0, '127.0.0.1'), 'listening');
const server = useCistern({
  ...trinoSettings(stack.ports),
  CISTERN_TRINO_URL: `http://127.0.0.1:${gateway.address().port}`,
  CISTERN_OPERATOR_TOKEN: 'the-token-of-the-operator',
});

afterEach(() => {
  intercept = undefined;
});
afterAll(() => gateway.close());

test.each([
  ['seconds, on submitting', 429, 'POST', () => '2'],
  ['a date, on polling', 503, 'GET', (until) => new Date(until + 1000).toUTCString()],
])('Retry-After is kept to as %s', async (_, status, method, header) => {
  let [until, refusals] = [0, 0];
  intercept = (request, response) => {
    if (request.method !== method || !request.url.startsWith('/v1/statement')) return false;
    until ||= Date.now() + 1990;
    if (Date.now() >= until) return false;
    refusals += 1;
    return response.writeHead(status, { 'retry-after': header(until) }).end();
  };
  expect(await (await server.agent()).rows('SELECT 1')).toEqual([[1]]);
  expect(refusals).toBe(1);
});

test('a long Retry-After is passed on to the caller', async () => {
  intercept = ({ method }, response) => method === 'POST' && response.writeHead(429, { 'retry-after': '120' }).end();
  expect(await (await server.agent()).failure('query_memory', { sql: 'SELECT 1' })).toMatchObject({
    code: 'unavailable',
    hint: 'Try again in 120 seconds.',
  });
});

test('a Trino that does not list its nodes is still up', async () => {
  const headers = { authorization: `Bearer ${server.env.CISTERN_OPERATOR_TOKEN}` };
  const engine = async () => (await (await fetch(`${server.url}/api/cluster`, { headers })).json()).engine;
  const up = { kind: 'trino', up: true, version: expect.stringContaining(String(TRINO_VERSION)) };
  // A busy Trino can miss the few seconds that it is given.
  await expect.poll(engine, { timeout: 60_000 }).toEqual({ ...up, nodes: 1 });
  intercept = ({ url }, response) => url === '/v1/node' && response.writeHead(404).end();
  await expect.poll(engine, { timeout: 60_000 }).toEqual(up);
});
