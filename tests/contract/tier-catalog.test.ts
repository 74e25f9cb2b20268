import { beforeAll, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { inDialect } from '../support/backend.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const MINUTE = new Date(Date.now() - 60_000).toISOString().slice(0, 16);
const SERVICE = inDialect({
  duckdb: "e.attributes ->> 'service'",
  trino: "json_extract_scalar(e.attributes, '$.service')",
});

let agent: Agent;
beforeAll(async () => {
  agent = await server.agent();
  const load = (who, domain, rows) => who.call('load_tier', { domain, into: 'events', rows });
  await load(await server.agent(), 'sre', [{ message: 'not yours', service: 'api' }]);
  await load(agent, 'sre', [
    { ts: `${MINUTE}:01.000001Z`, message: 'slow', service: 'api' },
    { ts: `${MINUTE}:02Z`, message: "it's down", service: 'db' },
  ]);
  await load(agent, 'shop', [{ ts: `${MINUTE}:03Z`, message: 'sold' }]);
  await agent.remember('owners', [{ service: 'db', team: 'storage' }]);
});

test('a tier table is listed once it holds rows, and is inspected, recalled and exported', async () => {
  expect((await agent.call('list_memory', { search: 'events' })).datasets).toMatchObject([
    { name: 'hot.events', source: 'tier', row_count: 3 },
  ]);
  expect((await (await server.agent()).call('list_memory')).datasets).toEqual([]);
  const { schema } = await agent.call('inspect_dataset', { name: 'hot.events' });
  const preview = await agent.call('recall_dataset', { name: 'hot.events' });
  expect(preview).toMatchObject({
    row_count: 3,
    columns: schema.map(({ name }) => name),
    column_types: schema.map(({ type }) => type),
  });
  expect((await agent.call('recall_dataset', { name: 'hot.events', mode: 'stats' })).profile[0]).toMatchObject({
    distinct: 2,
  });
  expect(await agent.call('export_dataset', { name: 'hot.events' })).toMatchObject({ row_count: 3 });
  expect(await agent.failure('forget_dataset', { name: 'hot.events' })).toMatchObject({ code: 'invalid_argument' });
});

test('it joins with a dataset, is a parent in lineage, and is never cached', async () => {
  const sql = `SELECT team, message, ts FROM hot.events e JOIN owners o ON o.service = (${SERVICE}) WHERE domain = 'sre'`;
  const rows = [['storage', "it's down", `${MINUTE}:02Z`]];
  for (const _ of [1, 2]) expect(await agent.call('query_memory', { sql })).toMatchObject({ rows, cached: false });
  expect((await agent.call('derive_dataset', { new_name: 'paged', sql })).lineage.parents).toEqual([
    'hot.events',
    'owners',
  ]);
  expect((await agent.call('inspect_dataset', { name: 'hot.events' })).lineage.children).toEqual(['paged']);
});

test.each([
  ['SELECT count(*) FROM hot.events', [[3]]],
  ["SELECT hot.events.message FROM hot.events WHERE message IN ('it''s down', 'x')", [["it's down"]]],
  [`SELECT message FROM hot.events WHERE ts <= TIMESTAMP '${MINUTE.replace('T', ' ')}:01.000001'`, [['slow']]],
  ["SELECT count(*) FROM hot.events WHERE domain = 'sre' OR message = 'sold'", [[3]]],
  ["SELECT count(*) FROM hot.events a, hot.events b WHERE a.domain = 'shop'", [[3]]],
  ["SELECT count(*) FROM hot.events e(message, b, c, d, f) WHERE message = 'sre'", [[2]]],
  ['SELECT count(*) FROM hot.cases, hot.messages, warm.records, graph.entities, graph.edges', [[0]]],
])('%s', async (sql, rows) => {
  expect(await agent.rows(sql)).toEqual(rows);
});

test.each(['cases', 'messages', 'records', 'entities', 'edges'])('the columns of %s can all be read', async (table) => {
  const name = `${{ records: 'warm', entities: 'graph', edges: 'graph' }[table] ?? 'hot'}.${table}`;
  const { schema } = await agent.call('inspect_dataset', { name });
  expect((await agent.call('recall_dataset', { name })).columns).toEqual(schema.map((column) => column.name));
});

test('a slip in a name is answered with the right one', async () => {
  expect((await agent.failure('query_memory', { sql: 'SELECT mesage FROM hot.events' })).message).toContain(
    '"message"',
  );
  expect((await agent.failure('query_memory', { sql: 'SELECT 1 FROM hot.event' })).hint).toContain('"hot.events"');
  expect(await agent.failure('query_memory', { sql: 'SELECT tenant FROM hot.events' })).toMatchObject({
    code: 'sql_error',
  });
});

test('a query over datasets fills a tier', async () => {
  const loader = await server.agent();
  await loader.remember('links', [{ a: 'api', b: 'db' }]);
  await loader.call('load_tier', {
    domain: 'sre',
    into: 'edges',
    sql: 'SELECT a AS src, b AS dst, 1.50 AS weight FROM links',
  });
  expect(await loader.rows('SELECT src, dst, attributes FROM graph.edges')).toEqual([
    ['api', 'db', expect.stringContaining('1.5')],
  ]);
});
