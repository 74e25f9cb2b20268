import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();
const domain = 'sre';
const TS = '2024-03-05T06:07:08.123456Z';
const load = (agent, into, rows, args = {}) => agent.call('load_tier', { domain, into, rows, ...args });
const events = async (agent, args = {}) =>
  (await agent.call('search_events', { domain, window_minutes: 1e9, ...args })).rows_preview;
const record = async (agent, id, args = {}) =>
  (await agent.call('get_record', { domain, id, ...args })).rows_preview[0];

test('a time is read under its usual names, and in every unit', async () => {
  const agent = await server.agent();
  const spellings = [
    `"TS": "${TS}"`,
    `"Timestamp": "2024-03-05 08:07:08,123456+02:00"`,
    `"@timestamp": "${TS}", "ts": null`,
    '"ts": "1709618828.123456"',
    '"ts": "1709618828123.456"',
    '"ts": 1709618828123456',
    '"ts": "1709618828123456"',
    '"ts": 1709618828123456999',
    '"timestamp": "1709618828123456999"',
  ];
  await load(agent, 'events', `[${spellings.map((time) => `{"ID": "e", "Message": "up", ${time}}`)}]`);
  expect(await events(agent)).toEqual(spellings.map(() => ({ id: 'e', ts: TS, message: 'up' })));
  for (const row of [
    { timestamp: 'last week' },
    { ts: 2024 },
    { ts: 202403 },
    { ts: 20241305 },
    { ts: 202403050607 },
  ]) {
    expect((await agent.failure('load_tier', { domain, into: 'events', rows: [row] })).code).toBe('bad_data');
  }
});

test('a date in digits is that date, in a row and in a filter', async () => {
  const agent = await server.agent();
  await load(agent, 'events', [
    { id: 'a', ts: 20240305, due: 20240401 },
    { id: 'b', ts: '20240306', due: '20240201' },
    { id: 'c', ts: 20240307060708 },
  ]);
  expect((await events(agent)).map(({ ts }) => Date.parse(ts))).toEqual(
    ['2024-03-07T06:07:08Z', '2024-03-06', '2024-03-05'].map(Date.parse),
  );
  const found = async (filter) => (await events(agent, { filter })).map(({ id }) => id);
  expect(await found('ts >= 20240306')).toEqual(['c', 'b']);
  expect(await found("due > '2024-03-01'")).toEqual(['a']);
});

test('a key that may be the field stays an attribute too, and two keys for one field lose nothing', async () => {
  const agent = await server.agent();
  await load(agent, 'events', [
    { id: 'a', time: TS, msg: 'up' },
    { id: 'b', time: 35 },
    { id: 'c', Timestamp: '2001-01-01', ts: TS, MESSAGE: 'second', message: 'first', ID: 7 },
  ]);
  const [b, c, a] = await events(agent);
  expect(a).toEqual({ id: 'a', ts: TS, message: 'up', time: TS, msg: 'up' });
  expect([b.time, Date.parse(b.ts) > Date.parse(TS)]).toEqual([35, true]);
  expect(c).toEqual({ id: 'c', ts: TS, message: 'first', Timestamp: '2001-01-01', MESSAGE: 'second', ID: 7 });
  const found = async (filter) => (await events(agent, { filter, window_minutes: undefined })).map(({ id }) => id);
  expect(await found("time < '2025-01-01'")).toEqual(['a']);
  expect(await found("Timestamp < '2002-01-01' AND message = 'first' AND MESSAGE = 'second'")).toEqual(['c']);
});

test('columns of a query name the fields in any case', async () => {
  const agent = await server.agent();
  const query = (into, sql) => agent.call('load_tier', { domain, into, sql });
  await query('records', `SELECT 1 AS "ID", 'b' AS "Body", 't' AS "TITLE", 1709618828123456789 AS "Timestamp"`);
  expect(await record(agent, '1')).toEqual({ id: '1', kind: '', title: 't', body: 'b', ts: TS });
  await query('edges', `SELECT 'a' AS "SRC", 'b' AS "Dst", 'calls' AS "Relation"`);
  await query('entities', `SELECT 'b' AS "Id", 'host' AS "Kind"`);
  const { rows_preview: related } = await agent.call('find_related_entities', { domain, entity: 'a' });
  expect(related).toMatchObject([{ id: 'b', kind: 'host', relation: 'calls' }]);
});

test('rows copied from a tier table equal their originals', async () => {
  const agent = await server.agent();
  const attributes = '"domain": "example.com", "http": {"status": 500}, "big": 9007199254740993';
  await load(agent, 'events', `[{"id": "e", "ts": "${TS}", "message": "up", ${attributes}}]`);
  await load(agent, 'records', `[{"id": "r", "ts": "${TS}", "body": "text", ${attributes}}]`);
  await agent.call('create_case', { domain, title: 'All', filter: "ts < '2025-01-01'" });
  const copy = (into, table, to) =>
    agent.call('load_tier', { domain: to, into, sql: `SELECT * FROM ${table} WHERE domain = '${domain}'` });
  for (const table of ['hot.events', 'hot.cases']) {
    await copy('events', table, table);
    expect(await events(agent, { domain: table })).toEqual(await events(agent));
  }
  await copy('records', 'warm.records', 'copy');
  expect(await record(agent, 'r', { domain: 'copy' })).toEqual(await record(agent, 'r'));
});

test('a key under attributes that the row has too is kept there', async () => {
  const agent = await server.agent();
  const row = { id: 'e', ts: TS, message: '', domain: 'example.com', team: 'outer' };
  await load(agent, 'events', [{ ...row, attributes: '{"team": "inner", "id": 5, "ms": 1}' }]);
  const filter = "team = 'outer' AND attributes.team = 'inner' AND attributes.id = 5";
  expect(await events(agent, { domain, filter })).toEqual([{ ...row, ms: 1, attributes: { id: 5, team: 'inner' } }]);
});

test('attributes with the names of reply fields are kept under attributes', async () => {
  const agent = await server.agent();
  const own = { path: '/srv', direction: 'north', hops: 9, relation: 'cousin' };
  await load(agent, 'edges', [{ src: 'a', dst: 'b' }]);
  await load(agent, 'entities', [{ id: 'b', ...own }]);
  expect((await agent.call('find_related_entities', { domain, entity: 'a' })).rows_preview).toEqual([
    { id: 'b', kind: '', hops: 1, path: ['a', 'b'], relation: '', direction: 'out', attributes: own },
  ]);
  await load(agent, 'records', [{ id: 'r', body: 'pump', score: 97, user_id: 'u' }]);
  const search = { domain, query: 'pump', filter: 'score = 97' };
  const [found] = (await agent.call('semantic_search', search)).rows_preview;
  expect(found).toMatchObject({ user_id: 'u', attributes: { score: 97 } });
  expect(found.score).toBeLessThan(10);
});

test('only rows that stay are counted, also across batches', async () => {
  const agent = await server.agent();
  await load(agent, 'records', [{ id: 1, body: 'old' }]);
  const rows = [1, 2, 2, '2'].map((id, at) => ({ id, body: `take ${at}` }));
  const { row_count, insights } = await load(agent, 'records', rows);
  expect([row_count, (await record(agent, '2')).body]).toEqual([2, 'take 3']);
  expect(insights.join(' ')).toMatch(/2 of the 4 rows were left out.*1 are new, and 1 replaced/);
  const sql = `SELECT n % 1000 AS id, n, repeat('x', 1000) AS padding FROM range(5000) t(n) ORDER BY n`;
  expect((await agent.call('load_tier', { domain, into: 'entities', sql })).row_count).toBe(1000);
  const stored = `SELECT count(*), min((attributes ->> 'n')::int) FROM graph.entities`;
  expect(await agent.rows(stored)).toEqual([[1000, 4000]]);
});

test('a case keeps every event that matches', async () => {
  const agent = await server.agent();
  await agent.call('load_tier', { domain, into: 'events', sql: 'SELECT 1 AS n FROM range(100001)' });
  expect((await agent.call('create_case', { domain, title: 'All' })).row_count).toBe(100_001);
});

test('retries that overlap the first call write nothing', async () => {
  const agent = await server.agent();
  const thrice = (tool, args) => Promise.all([1, 2, 3].map(() => agent.call(tool, { domain, ...args })));
  const loads = await thrice('load_tier', { into: 'entities', rows: [{ id: 'a' }], idempotency_key: 'a' });
  expect(loads[0].insights.join()).toContain('1 are new');
  const racing = ['x', 'y'].map((id) => load(agent, 'events', [{ id }], { idempotency_key: 'b' }));
  const outcomes = (await Promise.allSettled(racing)).map(({ reason }) => reason?.code ?? 'stored');
  expect([outcomes.sort(), (await events(agent)).length]).toEqual([['conflict', 'stored'], 1]);
  const cases = await thrice('create_case', { title: 'One', case_id: 'c', idempotency_key: 'c' });
  for (const [first, ...retries] of [loads, cases]) expect(retries).toEqual([first, first]);
});

test('a later write wins although the clock of the earlier one was ahead', async () => {
  const agent = await server.agent();
  const write = async (text) => {
    await load(agent, 'records', [{ id: 'r', body: text }]);
    await load(agent, 'entities', [{ id: 'e', text }]);
    await load(agent, 'edges', [{ src: 'a', dst: 'b', text }]);
    await agent.call('add_memory', { user_id: 'u', key: 'k', content: text });
  };
  const ahead = 'const now = Date.now; Date.now = () => now() + 3600000';
  await server.restart({ settings: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(ahead)}` } });
  await write('first');
  await server.restart();
  await write('second');
  const sql = `SELECT body FROM warm.records WHERE superseded_at IS NULL
    UNION ALL SELECT attributes ->> 'text' FROM graph.entities UNION ALL SELECT attributes ->> 'text' FROM graph.edges`;
  expect((await agent.rows(sql)).flat()).toEqual(['second', 'second', 'second', 'second']);
});
