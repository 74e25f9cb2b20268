import { describe, expect, test } from 'vitest';
import { inDialect } from '../support/backend.ts';
import { csvRows, parquetTable } from '../support/exported.ts';
import { useCistern } from '../support/server.ts';

// An offset of 5:45 shows in the minutes of any value that passes through the host's zone.
const server = useCistern({ TZ: 'Asia/Kathmandu' });

const cast = (text, type) => `CAST('${text}' AS ${type})`;
const instant = (text, offset) =>
  inDialect({ duckdb: `TIMESTAMPTZ '${text}${offset}'`, trino: `TIMESTAMP '${text} ${offset}'` });
const row = (sql, type) =>
  inDialect({ duckdb: `{'Its value': ${sql}}`, trino: `CAST(ROW(${sql}) AS ROW("Its value" ${precise(type)}))` });
const precise = (type) => type.replace(/^time(stamp)?/, '$&(6)');

const UUID = 'f47ac10b-58cc-4372-a567-0e02b2c3d479';
const casts = (type, pairs) => [type, pairs.map(([text, json = text]) => [cast(text, type), json])];
const literals = (type, pairs) => [type, pairs.map(([text, json = text]) => [`${type} '${text}'`, json])];
const NOT_FINITE = [['NaN'], ['Infinity'], ['-Infinity']];

/** Each type, with SQL for some of its values and their spelling in JSON. */
// biome-ignore format: a table
const TYPES = [
  casts('boolean', [['true', true], ['false', false]]),
  casts('integer', [['0', 0], ['-2147483648', -2147483648]]),
  casts('bigint', [
    ['9007199254740991', 9007199254740991], ['-9007199254740991', -9007199254740991],
    ['9007199254740992'], ['-9007199254740993'], ['9223372036854775807'], ['-9223372036854775808'],
  ]),
  casts('decimal(10,2)', [['12.3', '12.30'], ['0', '0.00'], ['-0.05']]),
  casts('decimal(3,3)', [['0.5', '0.500'], ['-0.001'], ['0', '0.000']]),
  casts('decimal(38,0)', [['7'], ['9'.repeat(38)]]),
  casts('decimal(38,10)', [['-1234567890123456789012345678.0123456789']]),
  casts('double', [
    ['0.1', 0.1], ['30', 30], ['0.30000000000000004', 0.1 + 0.2], ['1e21', 1e21], ['5e-324', 5e-324],
    ['1.7976931348623157e308', Number.MAX_VALUE], ['1e20', 1e20], ['1e-6', 1e-6], ['-1e-7', -1e-7], ...NOT_FINITE,
  ]),
  casts('real', [['0.1', 0.1], ['16777216', 16777216], ['3.4028235e38', 3.4028235e38], ['1e-10', 1e-10], ...NOT_FINITE]),
  casts('varchar', [[''], ['田中 🚀'], [' a, "b"\r\nc\\ '], ['NULL'], ['00501'], ['\uFEFFmarked']]),
  ['varbinary', [["from_hex('00ff10fe')", 'AP8Q/g=='], ["from_hex('')", ''], ["from_hex('fbff')", '+/8=']]],
  casts('uuid', [[UUID.toUpperCase(), UUID], ['00000000-0000-0000-0000-000000000001']]),
  literals('date', [
    ['2024-02-29'], ['1969-12-31'], ['1582-10-10'], ['0001-01-01'], ['9999-12-31'],
    ['0000-02-29'], ['-0043-03-15', '-000043-03-15'], ['12345-06-07', '+012345-06-07'],
  ]),
  literals('time', [
    ['00:00:00'], ['10:20:30'], ['12:34:56.5', '12:34:56.500'], ['12:34:56.12', '12:34:56.120'], ['12:34:56.123'],
    ['12:34:56.1234', '12:34:56.123400'], ['12:34:00.00001', '12:34:00.000010'], ['23:59:59.999999'],
  ]),
  literals('timestamp', [
    ['2024-03-10 02:30:00', '2024-03-10T02:30:00'],
    ['2024-01-01 00:00:00.5', '2024-01-01T00:00:00.500'],
    ['1969-12-31 23:59:59.999999', '1969-12-31T23:59:59.999999'],
    ['0001-01-01 00:00:00.0001', '0001-01-01T00:00:00.000100'],
    ['-0043-03-15 12:00:00.25', '-000043-03-15T12:00:00.250'],
    ['12345-06-07 08:09:10', '+012345-06-07T08:09:10'],
  ]),
  ['timestamp with time zone', [
    [instant('2024-01-01 00:00:00', '+05:45'), '2023-12-31T18:15:00Z'],
    [instant('2024-06-30 23:59:59.123456', '-07:00'), '2024-07-01T06:59:59.123456Z'],
    [instant('1500-01-01 00:00:00.5', '+00:00'), '1500-01-01T00:00:00.500Z'],
  ]],
];

/** A query with each value, and then a null, alone and inside each nested type, and the rows that it must give. */
function sample(type, values) {
  const all = [...values, ['NULL', null]];
  const listed = all.map(([sql], id) => `(${id}, ${sql})`).join(', ');
  return {
    sql: `SELECT id, v, ARRAY[v] AS list, ${row('v', type)} AS struct, MAP(ARRAY['k'], ARRAY[ARRAY[v]]) AS dict
          FROM (VALUES ${listed}) AS t(id, v) ORDER BY id`,
    columns: ['id', 'v', 'list', 'struct', 'dict'],
    column_types: ['integer', type, `array(${type})`, `row("Its value" ${type})`, `map(varchar,array(${type}))`],
    rows: all.map(([, json], id) => [id, json, [json], { 'Its value': json }, { k: [json] }]),
  };
}

/** CSV has no types: a cell is text where JSON has text, and else JSON. */
function readCells(cells, like) {
  return cells.map((cell, index) => (cell === null || typeof like[index] === 'string' ? cell : JSON.parse(cell)));
}

async function expectTextExports(agent, what, { columns, rows }) {
  const json = await agent.download({ ...what, fmt: 'json' });
  const records = rows.map((cells) => Object.fromEntries(columns.map((name, index) => [name, cells[index]])));
  expect(JSON.parse(json.bytes.toString())).toEqual(records);
  const [header, ...lines] = csvRows((await agent.download({ ...what, fmt: 'csv' })).bytes);
  expect(header).toEqual(columns);
  expect(lines.map((cells, index) => readCells(cells, rows[index]))).toEqual(rows);
}

describe.each(TYPES)('%s', (type, values) => {
  const { sql, ...expected } = sample(type, values);

  test('in a preview', async () => {
    const agent = await server.agent();
    expect(await agent.call('query_memory', { sql })).toMatchObject({ ...expected, truncated: false, warnings: [] });
  });

  test('in a derived dataset', async () => {
    const agent = await server.agent();
    const { schema } = await agent.call('derive_dataset', { new_name: 'kept', sql });
    expect(schema.map((column) => column.type)).toEqual(expected.column_types);
    expect(await agent.call('recall_dataset', { name: 'kept' })).toMatchObject(expected);
    expect(await agent.call('query_memory', { sql: 'SELECT * FROM kept ORDER BY id' })).toMatchObject(expected);
    await expectTextExports(agent, { name: 'kept' }, expected);
  });

  test('in CSV and JSON exports of a query', async () => {
    await expectTextExports(await server.agent(), { sql }, expected);
  });

  test('through a Parquet export and back', async () => {
    const agent = await server.agent();
    const { bytes } = await agent.download({ sql, fmt: 'parquet' });
    await agent.call('remember_dataset', { name: 'back', source: await agent.upload(bytes) });
    expect(await agent.call('recall_dataset', { name: 'back' })).toMatchObject(expected);
  });

  test('as the key of a map', async () => {
    const agent = await server.agent();
    const keys = values.filter(([, json]) => json !== 'NaN');
    const keyed = `SELECT MAP(ARRAY[${keys.map(([key]) => key)}], ARRAY[${keys.map((_, index) => index)}]) AS m`;
    const rows = [[Object.fromEntries(keys.map(([, json], index) => [json, index]))]];
    expect(await agent.rows(keyed)).toEqual(rows);
    await expectTextExports(agent, { sql: keyed }, { columns: ['m'], rows });
  });
});

test('an interval is an ISO 8601 duration', async () => {
  const agent = await server.agent();
  const sql = `SELECT INTERVAL '14' MONTH AS a, INTERVAL '3' DAY + INTERVAL '6.5' SECOND AS b, INTERVAL '0' SECOND AS c,
               INTERVAL '-90' MINUTE AS d, ARRAY[INTERVAL '2' DAY] AS e`;
  const expected = { columns: ['a', 'b', 'c', 'd', 'e'], rows: [['P1Y2M', 'P3DT6.5S', 'PT0S', 'PT-1H-30M', ['P2D']]] };
  const column_types = [...Array(4).fill('interval'), 'array(interval)'];
  expect(await agent.call('query_memory', { sql })).toMatchObject({ ...expected, column_types });
  await expectTextExports(agent, { sql }, expected);
  const { warnings } = await agent.call('derive_dataset', { new_name: 'spans', sql });
  expect(warnings.join()).toContain('ISO 8601');
  expect(await agent.call('recall_dataset', { name: 'spans' })).toMatchObject(expected);
});

test('empty and null nested values stay apart', async () => {
  const agent = await server.agent();
  await agent.remember('shapes', [
    { list: [1], struct: { a: 1 } },
    { list: [], struct: { a: null } },
    { list: null, struct: null },
  ]);
  const rows = [
    [[1], { a: 1 }],
    [[], { a: null }],
    [null, null],
  ];
  expect((await agent.call('recall_dataset', { name: 'shapes' })).rows).toEqual(rows);
  await expectTextExports(agent, { name: 'shapes' }, { columns: ['list', 'struct'], rows });
});

describe('a sum', () => {
  async function withAmounts(...amounts) {
    const agent = await server.agent();
    const source = { kind: 'inline', format: 'csv', data: ['amount', ...amounts].join('\n') };
    await agent.call('remember_dataset', { name: 'amounts', source, types: { amount: 'bigint' } });
    return agent;
  }

  async function expectEverywhere(agent, sql, type, total) {
    const expected = { columns: ['total'], column_types: [type], rows: [[total]] };
    expect(await agent.call('query_memory', { sql })).toMatchObject(expected);
    await agent.call('derive_dataset', { new_name: 'total', sql });
    expect(await agent.call('recall_dataset', { name: 'total' })).toMatchObject(expected);
    await expectTextExports(agent, { sql }, expected);
    const table = parquetTable((await agent.download({ sql, fmt: 'parquet' })).bytes);
    expect(String(table.getChild('total').get(0))).toBe(String(total));
  }

  const SUM = 'SELECT sum(amount) AS total FROM amounts';

  test('of small integers is a number', async () => {
    await expectEverywhere(await withAmounts(1, 2), SUM, 'bigint', 3);
  });

  test('past 2^53 is exact', async () => {
    await expectEverywhere(await withAmounts(Number.MAX_SAFE_INTEGER, 2), SUM, 'bigint', '9007199254740993');
  });

  test('past 2^63 is exact', async () => {
    const agent = await withAmounts(2n ** 63n - 1n, 2n ** 63n - 1n, 3);
    // Trino's own sum of bigints fails on overflow.
    const sql = inDialect({ duckdb: SUM, trino: 'SELECT sum(CAST(amount AS decimal(38,0))) AS total FROM amounts' });
    await expectEverywhere(agent, sql, 'decimal(38,0)', String(2n ** 64n + 1n));
  });
});

test("SQL does not see the host's zone", async () => {
  const agent = await server.agent();
  await agent.remember('events', [{ zoned: '2024-01-01T23:30:00Z', local: '2024-01-01T23:30:00' }]);
  expect(await agent.rows('SELECT zoned, local, CAST(zoned AS date), hour(zoned), zoned = local FROM events')).toEqual([
    ['2024-01-01T23:30:00Z', '2024-01-01T23:30:00', '2024-01-01', 23, true],
  ]);
});
