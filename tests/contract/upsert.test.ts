import { expect, test } from 'vitest';
import { inline } from '../support/agent.ts';
import { csv, upTo } from '../support/datasets.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const lines = (records) => records.map((record) => JSON.stringify(record)).join('\n');
const SOURCES = {
  'inline records': (_, records) => inline(records),
  'a JSON file': (agent, records) => agent.upload(JSON.stringify({ data: records })),
  'an NDJSON file': (agent, records) => agent.upload(lines(records)),
};

async function holding(records) {
  const agent = await server.agent();
  await agent.remember('t', records);
  return Object.assign(agent, {
    upsert: (source, key = ['id']) => agent.call('remember_dataset', { name: 't', source, mode: 'upsert', key }),
    all: () => agent.rows('SELECT * FROM t ORDER BY 1, 2'),
  });
}

const numbered = (count) => upTo(count).map((id) => ({ id, a: `a${id}`, b: `b${id}` }));

test.each(Object.keys(SOURCES))('in %s, an absent key keeps its value and a null sets null', async (kind) => {
  const agent = await holding(numbered(5));
  const records = [
    { id: 1, a: 'A' },
    { id: 2, b: 'B', fresh: 7 },
    { id: 3, a: null },
    { ID: 4, A: 'upper', B: null },
    { id: 5 },
    { id: 6, b: 'new' },
  ];
  await agent.upsert(await SOURCES[kind](agent, records));
  expect(await agent.all()).toEqual([
    [1, 'A', 'b1', null],
    [2, 'a2', 'B', 7],
    [3, null, 'b3', null],
    [4, 'upper', null, null],
    [5, 'a5', 'b5', null],
    [6, null, 'new', null],
  ]);
});

test('that holds under a composite key, for nested values, and while a column widens', async () => {
  const row = (shop, id) => ({ shop, id, n: 1, tags: ['x'], at: { city: 'Oslo' } });
  const agent = await holding([row('a', 1), row('a', 2), row('b', 1)]);
  const records = [
    { id: 1, shop: 'b', n: 0.5, at: null },
    { id: 2, shop: 'a', tags: [], at: { city: 'Rome' } },
  ];
  await agent.upsert(inline(records), ['shop', 'id']);
  expect(await agent.rows('SELECT CAST(n AS double), tags, t.at.city FROM t ORDER BY shop, id')).toEqual([
    [1, ['x'], 'Oslo'],
    [1, [], 'Rome'],
    [0.5, ['x'], null],
  ]);
});

test('keys that differ in case within one record stay two columns', async () => {
  const agent = await holding([1, 2].map((id) => ({ id, x: 'lower', X: 'upper' })));
  await agent.upsert(
    inline([
      { id: 1, x: 'l', X: 'u' },
      { id: 2, X: 'u' },
    ]),
  );
  expect(await agent.all()).toEqual([
    [1, 'l', 'u'],
    [2, 'lower', 'u'],
  ]);
});

test('an empty cell of a CSV file is a null', async () => {
  const agent = await holding(numbered(1));
  await agent.upsert(csv('id,a\n1,\n'));
  expect(await agent.all()).toEqual([[1, null, 'b1']]);
});

test('each record of a large file changes only its own cells', async () => {
  const [agent, count] = [await holding(numbered(1)), 150_000];
  await agent.upsert(await agent.upload(lines(numbered(count))));
  const change = (id) => ({ id, ...[{ a: 'A' }, { b: null }, { a: null, b: 'B' }][id % 3] });
  await agent.upsert(await agent.upload(lines(upTo(count).reverse().map(change))));
  const [a, b] = ['a', 'b'].map((name) => `replace(${name}, CAST(id AS varchar), '#')`);
  expect(await agent.rows(`SELECT id % 3, ${a}, ${b}, count(*) FROM t GROUP BY 1, 2, 3 ORDER BY 1`)).toEqual([
    [0, 'A', 'b#', count / 3],
    [1, 'a#', null, count / 3],
    [2, null, 'B', count / 3],
  ]);
});

test('every stored row that has the key is updated', async () => {
  const agent = await server.agent();
  await agent.remember('t', [
    { id: 1, a: 'x', b: 1 },
    { id: 1, a: 'y', b: 2 },
  ]);
  await agent.remember('t', [{ id: 1, a: 'z' }], { mode: 'upsert', key: ['id'] });
  expect(await agent.rows('SELECT a, b FROM t ORDER BY b')).toEqual([
    ['z', 1],
    ['z', 2],
  ]);
});
