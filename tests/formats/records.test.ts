import { expect, test } from 'vitest';
import { EXACT_NUMBER } from '../../src/common/json.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const records = (rows, hints = {}) => read(JSON.stringify(rows), { format: 'records', ...hints });
const column = (values, hints = {}) =>
  records(
    values.map((v) => ({ v })),
    hints,
  );
const exact = (digits) => ({ [EXACT_NUMBER]: digits });
const UUID = '123e4567-e89b-12d3-a456-426614174000';

test.each([
  [[1, exact('9007199254740993')], 'bigint', ['1', '9007199254740993']],
  [[exact('12345678901234567890')], 'decimal(38,0)', ['12345678901234567890']],
  [[30, 0.1], 'double', ['30.0', '0.1']],
  [[1e300], 'double', ['1e+300']],
  [[0.5, exact('9007199254740993')], 'decimal(38,1)', ['0.5', '9007199254740993.0']],
  [[1e-7, exact('649686000000001631.440')], 'decimal(38,7)', ['0.0000001', '649686000000001631.4400000']],
  [[1e300, exact('9007199254740993')], 'varchar', ['1e+300', '9007199254740993'], 'stored as text'],
  [['123', 'true', '', '01/03/2025', 'a\0b'], 'varchar', ['123', 'true', '', '01/03/2025', 'a\0b']],
  [['a\ud800'], 'varchar', ['a\uFFFD'], 'U+FFFD'],
  [[true, null], 'boolean', ['true', null]],
  [[null], 'unknown', [null]],
  [['2024-02-29'], 'date', ['2024-02-29']],
  [['2025-02-29'], 'varchar', ['2025-02-29']],
  [['10:11:12.5'], 'time', ['10:11:12.5']],
  [['2025-01-02', '2025-01-02T03:04'], 'timestamp', ['2025-01-02 00:00:00', '2025-01-02 03:04:00']],
  [['2025-01-02T03:04+01:00'], 'timestamp with time zone', ['2025-01-02 02:04:00+00']],
  [['2025-01-02T03:04:05.123456789Z'], 'timestamp with time zone', ['2025-01-02 03:04:05.123456+00'], 'microsecond'],
  [[1, 'x', { a: [exact('1e400')] }], 'varchar', ['1', 'x', '{"a":[1e400]}'], 'mixes number and text and object'],
  [[[], [1, null, 2.5]], 'array(double)', ['[]', '[1.0, NULL, 2.5]']],
  [[{ a: 1 }, { b: ['x'] }], 'row(a bigint, b array(varchar))', ["{'a': 1, 'b': NULL}", "{'a': NULL, 'b': [x]}"]],
  [[{ id: 1, ID: 2, '': 3 }], 'row(id bigint, ID_2 bigint, column_3 bigint)', undefined, 'In "v"'],
  [[{}, null], 'map(varchar,varchar)', ['{}', null], 'only empty objects'],
  [Array.from({ length: 2000 }, (_, n) => ({ [`k${n}`]: n })), 'map(varchar,bigint)', undefined, '2000 different'],
])('values %# become their type', async (values, type, printed, warning = undefined) => {
  const result = await column(values);
  expect(result.types).toEqual([type]);
  if (printed) expect(result.values).toEqual(printed);
  expect(result.warnings).toEqual(warning ? expect.stringContaining(warning) : '');
});

test.each([
  [['12', '-7'], 'bigint', ['12', '-7']],
  [['12.30', '', 'N/A', '5'], 'decimal(18,2)', ['12.30', null, null, '5.00']],
  [['1,234.50', '7'], 'decimal(18,2)', ['1234.50', '7.00']],
  [['1.234', '5,5'], 'decimal(18,1)', ['1234.0', '5.5']],
  [['31/01/2025', '01/02/2025'], 'date', ['2025-01-31', '2025-02-01']],
  [['2025-01-31', ''], 'date', ['2025-01-31', null]],
  [['Jan 5, 2025 10:00'], 'timestamp', ['2025-01-05 10:00:00']],
])('the strings %j stay text, and the warning says how to make them %s', async (values, type, printed) => {
  for (const format of ['records', 'detect']) {
    const kept = await column(values, { format });
    expect(kept).toMatchObject({ types: ['varchar'], values });
    const types = JSON.parse(/`types`: (.*)\.$/.exec(kept.warnings)[1]);
    expect(await column(values, { format, types })).toMatchObject({ types: [type], values: printed });
  }
});

test.each([[['01', '12']], [['+14155550100']], [['12', 'many']], [['', 'N/A']], [['10.0.0.1']]])(
  'the strings %j need no warning',
  async (values) => {
    expect(await column(values)).toMatchObject({ types: ['varchar'], warnings: '' });
  },
);

test('strings are converted only where that is certain', async () => {
  const types = { v: 'date' };
  await expect(column(['01/02/2025'], { types })).rejects.toMatchObject({
    hint: expect.stringContaining('date_order'),
  });
  expect((await column(['01/02/2025'], { types, date_order: 'mdy' })).values).toEqual(['2025-01-02']);
  await expect(column(['31/01/2025', 'soon'], { types })).rejects.toMatchObject(
    failure('bad_data', 'Row 2, column "v"'),
  );
  expect((await column([{ price: '1.50' }])).warnings).toMatch(/"v.price".*`types`/);
  expect((await column(['12'], { existing: { v: 'varchar' } })).warnings).toBe('');
});

test('empty lists wait for an element type', async () => {
  expect((await column([[]])).columns[0].type).toEqual({ kind: 'array', element: { kind: 'unknown' } });
});

test('every key is kept, whatever its name or first row', async () => {
  const text = '[{"a":1},{},{"__proto__":{"__proto__":2},"A":3,"it\'s \\"x\\"":4}]';
  expect(await read(text, { format: 'records' })).toMatchObject({
    names: ['a', '__proto__', 'A_2', 'it\'s "x"'],
    rows: [
      ['1', null, null, null],
      [null, null, null, null],
      [null, "{'__proto__': 2}", '3', '4'],
    ],
  });
});

test.each([
  ['varchar', [123, '2025-01-02T03:04:05Z'], 'varchar', ['123', '2025-01-02T03:04:05Z']],
  ['decimal(10,2)', ['12.30', 5, 0.5], 'decimal(10,2)', ['12.30', '5.00', '0.50']],
  ['decimal(10,2)', [1.234], 'decimal(18,3)', ['1.234']],
  ['bigint', ['9007199254740993', null], 'bigint', ['9007199254740993', null]],
  ['integer', [30.5], 'double', ['30.5']],
  ['double', [30, 'NaN', '-Infinity'], 'double', ['30.0', 'nan', '-inf']],
  ['real', [0.1], 'real', ['0.1']],
  ['varbinary', ['aGkA/w==', ''], 'varbinary', ['hi\\x00\\xFF', '']],
  ['array(row(b blob))', [[{ b: 'aGk=' }]], 'array(row(b varbinary))', ["[{'b': hi}]"]],
  ['uuid', [UUID], 'uuid', [UUID]],
  ['timestamptz', ['2025-01-02'], 'timestamp with time zone', ['2025-01-02 00:00:00+00']],
  ['map(integer,decimal(4,2))', [{ 1: '1.50', 2: null }], 'map(integer,decimal(4,2))', ['{1=1.50, 2=NULL}']],
  ['array(varchar)', [['2025-01-02'], []], 'array(varchar)', ['[2025-01-02]', '[]']],
  ['row(a text, b int)', [{ c: 1, B: 2 }], 'row(a varchar, b integer, c bigint)', ["{'a': NULL, 'b': 2, 'c': 1}"]],
  [{ kind: 'unknown' }, [1], 'bigint', ['1']],
])('an existing %s column takes %j', async (existing, values, type, printed) => {
  expect(await column(values, { existing: { V: existing } })).toMatchObject({ types: [type], values: printed });
});

test.each([
  ['existing', 'bigint', [1, 'abc'], 'Row 2, column "v": "abc" does not fit bigint'],
  ['existing', 'date', [null, '2025-02-30'], 'Row 2, column "v"'],
  ['existing', 'array(int)', [[1], 2], 'Row 2, column "v": 2'],
  ['existing', 'array(row(n int))', [[], [{ n: true }]], 'Row 2, column "v[].n": true'],
  ['types', 'integer', [1, 30.5], 'Row 2, column "v": 30.5'],
  ['types', 'decimal(10,2)', ['1.234'], 'Row 1'],
  ['types', 'double', [exact('9007199254740993')], 'Row 1, column "v": 9007199254740993'],
  ['types', 'row(a int)', [{ a: 1 }, { b: 1 }], 'Row 2'],
])('%s %s refuses %j', async (hint, type, values, message) => {
  await expect(column(values, { [hint]: { v: type } })).rejects.toMatchObject(failure('bad_data', message));
});

test('no records make an empty dataset only when its columns are known', async () => {
  expect(await records([], { types: { a: 'date' } })).toMatchObject({ names: ['a'], types: ['date'], rows: [] });
  expect(await records([], { existing: { a: 'int' } })).toMatchObject({ names: ['a'], rows: [] });
  await expect(records([])).rejects.toMatchObject(failure('bad_data', 'no columns', 'types'));
  await expect(records([{ a: 1 }, [1]])).rejects.toMatchObject(failure('bad_data', 'Row 2'));
});

test('depth and width are limited, and a large cell is not', async () => {
  const deep = `[{"v":${'['.repeat(5000)}${']'.repeat(5000)}}]`;
  await expect(read(deep, { format: 'records' })).rejects.toMatchObject(failure('limit_exceeded', 'levels'));
  const wide = Array.from({ length: 2001 }, (_, n) => ({ [`k${n}`]: n }));
  await expect(records(wide)).rejects.toMatchObject(failure('limit_exceeded', 'columns'));
  expect((await column(['x'.repeat(2 ** 21)])).values[0]).toHaveLength(2 ** 21);
});
