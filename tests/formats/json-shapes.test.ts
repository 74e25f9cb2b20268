import { expect, test } from 'vitest';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const json = (value, options = {}) => read(typeof value === 'string' ? value : JSON.stringify(value, null, 1), options);
const lines = ({ names, rows }) => [names, ...rows].map((row) => row.join(',')).join(' ');

const [ANA, BO] = [
  { name: 'Ana', age: 30 },
  { name: 'Bo', age: 41 },
];
const PEOPLE = [ANA, BO];
const LISTS = PEOPLE.map(Object.values);
const NAMES = ['name', 'age'];
const PLAIN = 'name,age Ana,30 Bo,41';
const keyed = (column, first, second) => `${column},name,age ${first},Ana,30 ${second},Bo,41`;

test.each([
  ['a list deeper down', { data: { people: PEOPLE }, status: 'ok' }, PLAIN, 'data.people'],
  ['a list beside its details', { data: PEOPLE, meta: { links: [{ to: 1 }] } }, PLAIN, 'data'],
  ['records keyed by id', { u1: ANA, u2: BO }, keyed('key', 'u1', 'u2'), '*'],
  ['records keyed by words', { users: { ana: ANA, bo: BO }, count: 2 }, keyed('key', 'ana', 'bo'), 'users.*'],
  ['records with a key of their own', { u1: { a: 1 }, u2: { a: 2, Key: 'k' } }, 'key_2,a,Key u1,1, u2,2,k', '*'],
  ['pandas index', { 0: ANA, 1: BO }, keyed('key', 0, 1), '*'],
  ['pandas split', { columns: NAMES, index: [0, 1], data: LISTS }, PLAIN, 'data'],
  ['pandas split with labels', { columns: NAMES, index: ['a', 'b'], data: LISTS }, keyed('index', 'a', 'b'), 'data'],
  [
    'pandas table',
    { schema: { fields: NAMES.map((name) => ({ name, type: 'any'.repeat(20) })) }, data: PEOPLE },
    PLAIN,
    'data',
  ],
  ['pandas columns', { name: { 0: 'Ana', 1: 'Bo' }, age: { 0: 30, 1: 41 } }, PLAIN, undefined],
  [
    'pandas columns with labels',
    { name: { a: 'Ana', b: 'Bo' }, age: { a: 30, b: 41 } },
    keyed('index', 'a', 'b'),
    undefined,
  ],
  ['pandas columns of one kind', { x: { 3: 1, 7: 2 }, y: { 3: 5, 7: 6 } }, 'index,x,y 3,1,5 7,2,6', undefined],
  ['lists as columns', { name: ['Ana', 'Bo'], age: [30, 41] }, PLAIN, undefined],
  ['described columns', { result: { rows: LISTS, columns: NAMES.map((name) => ({ name })) } }, PLAIN, 'result.rows'],
  ['columns with no data', { columns: NAMES, values: [] }, 'name,age', 'values'],
  ['a list of lists', [NAMES, ...LISTS], PLAIN, undefined],
  ['a range of a sheet', { range: 'A1:B3', values: [NAMES, ['Ana'], [], LISTS[1]] }, 'name,age Ana, Bo,41', 'values'],
  [
    'years as names',
    [
      ['land', 2024, 2023],
      ['A', 1, 2],
    ],
    'land,2024,2023 A,1,2',
    undefined,
  ],
  ['lists with no names', LISTS, 'column_1,column_2 Ana,30 Bo,41', undefined],
])('%s', async (_, value, expected, path) => {
  const result = await json(value);
  expect([lines(result), result.conventions.path]).toEqual([expected, path]);
  expect(result.warnings).not.toBe('');
  if (path) expect(lines(await json(value, { path }))).toBe(expected);
});

test.each([
  { db: { host: 'a', port: 1 }, cache: { host: 'b', port: 2, ttl: 3 } },
  { oauth2: { client: 'a' } },
  { name: 'app', server: { routes: [{ path: '/' }, { path: '/about' }] } },
  { id: 7, addresses: PEOPLE, phones: PEOPLE },
  { data: { id: 7, name: 'Team', members: PEOPLE } },
  { id: 7, billing: ANA, shipping: BO },
  { include: ['a', 'b'], exclude: ['c'] },
  {
    type: 'LineString',
    coordinates: [
      [1, 2],
      [3, 4],
    ],
  },
])('%j stays one row', async (value) => {
  expect(await json(value)).toMatchObject({ names: Object.keys(value), warnings: expect.stringContaining('one row') });
});

test('several tables need a path, which is then remembered', async () => {
  const file = { staff: PEOPLE, 'v1.0': { pages: [{ rows: [{ n: 1 }] }] }, guests: [BO] };
  await expect(json(file)).rejects.toMatchObject(failure('bad_data', '"staff", "guests"', 'options.path'));
  await expect(json(file, { path: 'staf' })).rejects.toMatchObject(failure('invalid_argument', 'staf', 'mean "staff"'));
  expect((await json(file, { path: '$.v1.0.pages[0].rows' })).conventions.path).toBe('v1.0.pages.0.rows');
  expect((await json(file, { path: '.' })).names).toEqual(Object.keys(file));
  expect((await json(file, { remembered: { path: 'guests' } })).values).toEqual(['Bo']);
  expect(lines(await json(file, { remembered: { path: 'guests' }, path: 'staff' }))).toBe(PLAIN);
  expect(lines(await json({ people: PEOPLE }, { remembered: { path: 'guests' } }))).toBe(PLAIN);
  expect(lines(await json([{ page: 1 }, PEOPLE], { path: '1' }))).toBe(PLAIN);
});

test('whether a list of lists has names can be said, remembered or seen from the dataset', async () => {
  const rows = [
    ['Ana', 'Oslo'],
    ['Bo', 'Rome'],
  ];
  const existing = { name: 'varchar', city: 'varchar' };
  expect(await json(rows, { header: false })).toMatchObject({ values: ['Ana', 'Bo'], conventions: { header: false } });
  expect(lines(await json(rows, { existing, remembered: { header: false } }))).toBe('name,city Ana,Oslo Bo,Rome');
  expect(lines(await json([['city', 'name'], rows[0]], { existing, remembered: { header: false } }))).toBe(
    'city,name Ana,Oslo',
  );
  expect((await json(LISTS, { header: true })).names).toEqual(['Ana', '30']);
  expect((await json([NAMES, [1, 2, 3], LISTS[0]], { bad_rows: 'skip' })).values).toEqual(['Ana']);
});

test.each(['{"n":[9007199254740993,1],"x":[NaN,1]}', '{"n":{"0":9007199254740993},"x":{"0":NaN}}'])(
  'the columns %s keep every digit',
  async (text) => {
    expect((await json(text)).rows[0]).toEqual(['9007199254740993', 'nan']);
  },
);

test('columns that are longer than a batch stay in step', async () => {
  const n = Array.from({ length: 20_000 }, (_, row) => row);
  const { rows } = await json({ n, text: n.map((row) => `row ${row}`) });
  expect(rows.filter(([row, text]) => text === `row ${row}`)).toHaveLength(n.length);
});

test.each([
  ['Row 2 has 3 values', [NAMES, [1, 2, 3]]],
  ['not a list', [NAMES, ANA]],
  ['has no name', { columns: [{ type: 'int' }], data: [[1]] }],
  ['more values', { columns: NAMES, index: ['a'], data: LISTS }],
  ['Line 2 is not valid JSON', '{"data":{"rows":[{"a":1}]},\n"next":nul}'],
  ['not valid JSON', '{"u1":{"a":1},"u2" {"a":2}}'],
])('refused: %s', async (message, value) => {
  await expect(json(value)).rejects.toMatchObject(failure('bad_data', message));
});
