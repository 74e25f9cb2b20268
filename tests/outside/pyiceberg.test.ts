import { cp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { condaEnvironment } from '../support/conda.ts';
import { usePyiceberg } from '../support/python.ts';
import { startCistern, useCistern } from '../support/server.ts';

beforeAll(() => condaEnvironment('python'), 900_000);
const server = useCistern({ TZ: 'Asia/Kathmandu' });
const readIceberg = usePyiceberg();

function scan(dataDir, scans) {
  return readIceberg({ uri: `sqlite:///${join(dataDir, 'registry.sqlite')}` }, scans);
}

function derive(agent, name, sql, mode = 'create') {
  return agent.call('derive_dataset', { new_name: name, sql, mode });
}

/** PyIceberg, which reads while the server runs, and Cistern must both give exactly these. */
async function expectBothRead(agent, dataset, expected) {
  const [table] = await scan(server.dataDir, [{ table: dataset.table_ident }]);
  expect({ columns: table.columns, rows: table.rows }).toEqual(expected);
  const { columns, rows } = await agent.call('recall_dataset', { name: dataset.name });
  expect({ columns, rows }).toEqual(expected);
  return table;
}

/** A value in SQL, its Iceberg type, and its spelling in JSON. */
const FLAT = [
  ['true', 'boolean', true],
  ['(-2147483648)::integer', 'int', -2147483648],
  ['7::tinyint', 'int', 7],
  ['9223372036854775807', 'long', '9223372036854775807'],
  ['1.5::real', 'float', 1.5],
  ['0.1::double', 'double', 0.1],
  ["'nan'::double", 'double', 'NaN'],
  ["'-inf'::real", 'float', '-Infinity'],
  ['12.30::decimal(4,2)', 'decimal(4, 2)', '12.30'],
  ['-123456789012.345678::decimal(18,6)', 'decimal(18, 6)', '-123456789012.345678'],
  [`'${'9'.repeat(38)}'::decimal(38,0)`, 'decimal(38, 0)', '9'.repeat(38)],
  ["'Zürich 🌍'", 'string', 'Zürich 🌍'],
  ["''", 'string', ''],
  ['null', 'string', null],
  ["unhex('00ff80')", 'binary', 'AP+A'],
  ["'f47ac10b-58cc-4372-a567-0e02b2c3d479'::uuid", 'uuid', 'f47ac10b-58cc-4372-a567-0e02b2c3d479'],
  ["date '1969-12-31'", 'date', '1969-12-31'],
  ["time '23:59:59.999999'", 'time', '23:59:59.999999'],
  ["timestamp '2024-02-29 01:02:03.000004'", 'timestamp', '2024-02-29T01:02:03.000004'],
  ["timestamptz '2024-02-29 01:02:03.000004+02'", 'timestamptz', '2024-02-28T23:02:03.000004Z'],
];

test('every flat type, and null in each', async () => {
  const agent = await server.agent();
  const columns = FLAT.map((_, index) => `c${index}`);
  const values = FLAT.map(([sql], index) => `case when range = 0 then ${sql} end as c${index}`);
  const dataset = await derive(agent, 'flat', `select ${values.join(', ')} from range(2)`);
  const rows = [FLAT.map(([, , json]) => json), FLAT.map(() => null)];
  const table = await expectBothRead(agent, dataset, { columns, rows });
  expect(table.types).toEqual(FLAT.map(([, type]) => type));
  expect(table.listed).toBe(true);
});

test('every flat type inside an array, a map and a row', async () => {
  const agent = await server.agent();
  const values = FLAT.map(([sql], index) => `{a: [${sql}, null], m: map {'k': ${sql}}, v: ${sql}} as c${index}`);
  const dataset = await derive(agent, 'nested', `select ${values.join(', ')}`);
  await expectBothRead(agent, dataset, {
    columns: FLAT.map((_, index) => `c${index}`),
    rows: [FLAT.map(([, , json]) => ({ a: [json, null], m: { k: json }, v: json }))],
  });
});

test('deep, empty and missing values, under names as given', async () => {
  const agent = await server.agent();
  const records = [
    { 'Order ID': 1, 'größe (m²)': [[1], []], 'a.b': { 'Line Items': [{ sku: 'x', n: 2 }] }, none: [] },
    { 'Order ID': 2, 'größe (m²)': [], 'a.b': { 'Line Items': [] }, none: [] },
    { 'Order ID': 3, 'größe (m²)': null, 'a.b': null, none: null },
  ];
  const dataset = await agent.remember('deep', records);
  await expectBothRead(agent, dataset, { columns: Object.keys(records[0]), rows: records.map(Object.values) });
});

test('appends that reorder, add and promote columns are snapshots of one table', async () => {
  const agent = await server.agent();
  await derive(agent, 'log', "select 1 as n, ['a'] as tags, 1.5::real as x, 1.25::decimal(4,2) as d");
  await derive(agent, 'log', "select 2.5::real as x, 'new' as note, ['b'] as tags, 2 as n", 'append');
  const sql = 'select 5000000000 as n, 0.123456789012::double as x, 12345678901234567890.25 as d';
  const dataset = await derive(agent, 'log', sql, 'append');
  const table = await expectBothRead(agent, dataset, {
    columns: ['n', 'tags', 'x', 'd', 'note'],
    rows: [
      [1, ['a'], 1.5, '1.25', null],
      [2, ['b'], 2.5, null, 'new'],
      [5000000000, null, 0.123456789012, '12345678901234567890.25', null],
    ],
  });
  expect(table).toMatchObject({ types: ['long', 'list<string>', 'double', 'decimal(22, 2)', 'string'], filesRead: 3 });
  expect(table.snapshots).toEqual([1, 2, 3]);

  const [first, ...filtered] = await scan(server.dataDir, [
    { table: dataset.table_ident, snapshot: 1 },
    ...['n = 2', 'x > 2', 'd < 2.00', 'n > 2'].map((filter) => ({ table: dataset.table_ident, filter })),
  ]);
  expect(first).toMatchObject({
    types: ['int', 'list<string>', 'float', 'decimal(4, 2)'],
    rows: [[1, ['a'], 1.5, '1.25']],
  });
  expect(filtered.map(({ rows, filesRead }) => [rows.map(([n]) => n), filesRead])).toEqual([
    [[2], 1],
    [[2], 1],
    [[1], 1],
    [[5000000000], 1],
  ]);
});

test('appends that Iceberg cannot promote, and one after them', async () => {
  const agent = await server.agent();
  await agent.remember('people', [{ age: 30, home: { city: 'Oslo' }, later: null, last: 'a' }]);
  const wider = { age: 30.5, home: { city: 'Rome', zip: 'RM1' }, later: true, last: 'b' };
  await agent.remember('people', [wider], { mode: 'append' });
  const dataset = await agent.remember('people', [{ last: 'c' }], { mode: 'append' });
  await expectBothRead(agent, dataset, {
    columns: ['age', 'home', 'later', 'last'],
    rows: [
      [30, { city: 'Oslo', zip: null }, null, 'a'],
      [30.5, { city: 'Rome', zip: 'RM1' }, true, 'b'],
      [null, null, null, 'c'],
    ],
  });
});

test('a replace has none of the old columns or rows', async () => {
  const agent = await server.agent();
  await agent.remember('plan', [{ id: 1, step: 'old' }]);
  const dataset = await agent.remember('plan', [{ step: 2, id: 'new' }], { mode: 'replace' });
  const table = await expectBothRead(agent, dataset, { columns: ['step', 'id'], rows: [[2, 'new']] });
  expect(table.snapshots).toEqual([1, 2]);
});

test('history lasts through changes of columns, and begins anew only where a widening is undone', async () => {
  const agent = await server.agent();
  const { table_ident: table } = await derive(agent, 't', 'select 9 as v, 1 as w');
  const offered = async () => (await scan(server.dataDir, [{ table }]))[0].snapshots;
  await derive(agent, 't', 'select v from t', 'replace');
  expect((await scan(server.dataDir, [{ table, snapshot: 1, filter: 'v > 5' }]))[0].rows).toEqual([[9, 1]]);
  await agent.remember('t', [{ v: 2 ** 40 }], { mode: 'append' });
  expect(await offered()).toEqual([1, 2, 3]);
  await agent.call('restore_dataset', { name: 't' });
  expect(await offered()).toEqual([4]);
  await agent.remember('t', [{ v: 2.5 }], { mode: 'append' });
  expect(await offered()).toEqual([4, 5]);
  await derive(agent, 't', 'select 1 as other', 'replace');
  expect(await offered()).toEqual([4, 5, 6]);
});

test("the metadata log leads to every kept version, which can be filtered by that version's own columns", async () => {
  const agent = await server.agent();
  const { table_ident: table } = await agent.remember('t', [{ v: 'x1' }, { v: 'x2' }]);
  await agent.call('update_dataset', { name: 't', set: { v: 'v[2]' }, where: 'true', types: { v: 'integer' } });
  for (let count = 0; count < 10; count += 1)
    await agent.call('update_dataset', { name: 't', set: { v: 'v + 1' }, where: 'true' });
  expect(await scan(server.dataDir, [{ table }, { table, back: 2, filter: "v = 'x2'" }])).toMatchObject([
    { rows: [[11], [12]] },
    { rows: [['x2']], snapshots: [1] },
  ]);
});

test('a name that reads like the path of a nested field', async () => {
  const agent = await server.agent();
  const { table_ident: table } = await agent.remember('t', [{ 'u.n': 1, u: { n: 2 } }]);
  expect((await scan(server.dataDir, [{ table }]))[0]).toMatchObject({
    columns: ['u_n_1', 'u'],
    rows: [[1, { n: 2 }]],
  });
  expect(await agent.rows('SELECT "u.n", u.n FROM t')).toEqual([[1, 2]]);
});

test('an empty dataset has its columns, and takes an append', async () => {
  const agent = await server.agent();
  const empty = await derive(agent, 'empty', "select 1 as id, 'a' as name where false");
  await expectBothRead(agent, empty, { columns: ['id', 'name'], rows: [] });
  const filled = await agent.remember('empty', [{ id: 2, name: 'b' }], { mode: 'append' });
  await expectBothRead(agent, filled, { columns: ['id', 'name'], rows: [[2, 'b']] });
});

test('the last ten versions can be travelled to', async () => {
  const agent = await server.agent();
  const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
  let dataset = {};
  for (const n of upTo(12)) dataset = await agent.remember('counts', [{ n }], { mode: 'append' });
  const kept = upTo(12).slice(2);
  const tables = await scan(
    server.dataDir,
    kept.map((snapshot) => ({ table: dataset.table_ident, snapshot })),
  );
  // The eighth append was followed by a compaction.
  expect(tables[0].snapshots).toEqual(kept.toSpliced(6, 0, 2 ** 40 + 9));
  expect(tables.map(({ rows }) => rows.flat())).toEqual(kept.map(upTo));
});

test('a filter skips files by their bounds, and loses no row', async () => {
  const agent = await server.agent();
  const sql = (from) => `
    select range::integer as id, range * 10000000000 as big, range / 4 as x, (range / 4)::real as r,
      (range * 1.01)::decimal(9,2) as price, range >= 10 as late, date '1970-01-01' + range::integer as day,
      time '12:00:00' + to_seconds(range) as clock, make_timestamp(range) as ts, make_timestamptz(range) as tz,
      chr(110 + range::integer) || repeat('🌍', 20) as long_text,
      case when range < 0 then 'set' end as sparse, case when range = 5 then 'nan'::double else 1 end as odd
    from range(${from}, ${from + 10})`;
  let dataset = {};
  for (const from of [-10, 0, 10]) dataset = await derive(agent, 'ranges', sql(from), 'append');

  const between = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
  /** A filter, the ids that it keeps, and how many of the three files it needs. */
  const cases = [
    ['id = -10', [-10], 1],
    ['id >= 9 and id <= 10', [9, 10], 2],
    ['id > 19', [], 0],
    ['big = -10000000000', [-1], 1],
    ['x = 0.0', [0], 1],
    ['r >= 4.75', [19], 1],
    ['price = -1.01', [-1], 1],
    ['price > 19.18', [19], 1],
    ['late = true', between(10, 19), 1],
    ["day = '1969-12-31'", [-1], 1],
    ["clock = '12:00:09'", [9], 1],
    ["ts = '1969-12-31T23:59:59.999999'", [-1], 1],
    ["tz = '1970-01-01T00:00:00.000010+00:00'", [10], 1],
    [`long_text = 'w${'🌍'.repeat(20)}'`, [9], 1],
    ["long_text like 'n%'", [0], 1],
    ['sparse is not null', between(-10, -1), 1],
    ['sparse is null', between(0, 19), 2],
    ['odd is nan', [5], 1],
  ];
  const tables = await scan(
    server.dataDir,
    cases.map(([filter]) => ({ table: dataset.table_ident, filter })),
  );
  expect(tables.map(({ rows, filesRead }, index) => [cases[index][0], rows.map(([id]) => id), filesRead])).toEqual(
    cases,
  );
});

test('a data folder with a space in its path, and the same folder once moved or copied', async () => {
  const parent = await newFolder();
  const [original, moved, copied] = ['my memory', 'moved 100% é', 'copy'].map((name) => join(parent, name));
  async function open(dataDir) {
    const opened = await startCistern({ CISTERN_DATA_DIR: dataDir });
    onTestFinished(opened.close);
    return opened;
  }
  const first = await open(original);
  const agent = await first.agent('acme');
  await agent.remember('notes', [{ n: 1 }]);
  const { table_ident: table } = await agent.remember('notes', [{ n: 2 }], { mode: 'append' });
  const read = async (dataDir, ...snapshots) =>
    (await scan(dataDir, [{ table }, ...snapshots.map((snapshot) => ({ table, snapshot }))])).map(({ rows }) =>
      rows.flat(),
    );
  expect(await read(original, 1)).toEqual([[1, 2], [1]]);

  await first.stop();
  await rename(original, moved);
  const second = await open(moved);
  expect(await read(moved, 1)).toEqual([[1, 2], [1]]);
  await (await second.agent('acme')).remember('notes', [{ n: 3 }], { mode: 'append' });
  expect(await read(moved, 1, 2)).toEqual([[1, 2, 3], [1], [1, 2]]);

  await second.stop();
  await cp(moved, copied, { recursive: true });
  await open(copied);
  await rm(moved, { recursive: true });
  expect(await read(copied, 2)).toEqual([
    [1, 2, 3],
    [1, 2],
  ]);
});

test('a table whose past was erased, before and after an append', async () => {
  const agent = await server.agent();
  await derive(agent, 't', 'select 1 as n, 2 as pay');
  await derive(agent, 't', 'select n from t', 'replace');
  const dataset = await derive(agent, 't', 'select 2 as n', 'append');
  await agent.call('forget_dataset', { name: 't', purge: true, keep_current: true });
  expect((await expectBothRead(agent, dataset, { columns: ['n'], rows: [[1], [2]] })).snapshots).toEqual([3]);
  await derive(agent, 't', 'select 3 as n', 'append');
  expect((await expectBothRead(agent, dataset, { columns: ['n'], rows: [[1], [2], [3]] })).snapshots).toEqual([3, 4]);
});
