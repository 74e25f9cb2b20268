import { randomBytes } from 'node:crypto';
import { DeleteObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LOGIN, trinoSettings } from '../../scripts/services/settings.mjs';
import { stack } from '../support/backend.ts';
import { condaEnvironment } from '../support/conda.ts';
import { csvRows } from '../support/exported.ts';
import { checkTableModel } from '../support/model/table.ts';
import { askPython, usePyiceberg } from '../support/python.ts';
import { useCistern } from '../support/server.ts';
import { askTrino } from '../support/trino.ts';

const SETTINGS = trinoSettings(stack.ports);
const onTrino = useCistern(SETTINGS);
const onDuckdb = useCistern({ ...SETTINGS, CISTERN_ENGINE: 'duckdb' });
const readIceberg = usePyiceberg();
const schema = `ref_${randomBytes(6).toString('hex')}`;

beforeAll(() => condaEnvironment('python'), 900_000);
afterAll(() => askTrino(`DROP SCHEMA IF EXISTS cistern.${schema} CASCADE`));

async function agents() {
  const trino = await onTrino.agent();
  return { trino, duckdb: await onDuckdb.agent(trino.tenant) };
}

const catalog = {
  uri: SETTINGS.CISTERN_REGISTRY_URL.replace('postgres:', 'postgresql+psycopg2:'),
  's3.endpoint': SETTINGS.CISTERN_S3_ENDPOINT,
  's3.region': SETTINGS.AWS_REGION,
  's3.access-key-id': LOGIN.user,
  's3.secret-access-key': LOGIN.password,
};

async function readWithPyiceberg(table) {
  const [{ rows }] = await readIceberg(catalog, [{ table }]);
  return rows.sort(([a], [b]) => a - b);
}

test.each(process.env.MODEL_SEEDS?.split(',') ?? ['2'])(
  'Trino, DuckDB and PyIceberg follow every kind of write, by either engine: seed %s',
  async (seed) => {
    const readers = [
      (table, version) => askTrino(`SELECT * FROM cistern.${table} FOR VERSION AS OF BIGINT '${version}'`),
    ];
    const readHistory = await askPython('iceberg_history.py', catalog);
    await checkTableModel({ seed, rounds: 1, agents: Object.values(await agents()), readHistory, readers });
  },
);

/** SQL that both engines read alike, and its value. */
const FLAT = [
  ['true', true],
  ["CAST('-2147483648' AS integer)", -2147483648],
  ["CAST('9223372036854775807' AS bigint)", '9223372036854775807'],
  ['CAST(1.5 AS real)', 1.5],
  ["CAST('NaN' AS double)", 'NaN'],
  ['CAST(12.3 AS decimal(4,2))', '12.30'],
  ["CAST('-123456789012.345678' AS decimal(18,6))", '-123456789012.345678'],
  [`CAST('${'9'.repeat(38)}' AS decimal(38,0))`, '9'.repeat(38)],
  ["'Zürich 🌍'", 'Zürich 🌍'],
  ["from_hex('00ff80')", 'AP+A'],
  ["CAST('f47ac10b-58cc-4372-a567-0e02b2c3d479' AS uuid)", 'f47ac10b-58cc-4372-a567-0e02b2c3d479'],
  ["DATE '1969-12-31'", '1969-12-31'],
  ["TIME '23:59:59.999999'", '23:59:59.999999'],
  ["TIMESTAMP '2024-02-29 01:02:03.000004'", '2024-02-29T01:02:03.000004'],
  ["CAST('2024-02-29 01:02:03.000004 UTC' AS timestamp(6) with time zone)", '2024-02-29T01:02:03.000004Z'],
];
const NESTED = [
  ['ARRAY[ARRAY[1], ARRAY[2, 3]]', [[1], [2, 3]]],
  ["MAP(ARRAY['k'], ARRAY[1.5])", { k: '1.5' }],
  [`CAST(ROW(1, 'x') AS ROW("Its id" integer, b varchar))`, { 'Its id': 1, b: 'x' }],
];

test.each([
  ['trino', 'flat', FLAT],
  ['trino', 'nested', [...NESTED, ...FLAT]],
  ['duckdb', 'nested', [...NESTED, ...FLAT]],
])('%s writes %s types that Trino, DuckDB and PyIceberg read, after appends too', async (engine, _, values) => {
  const both = await agents();
  const spell = (sql) => (engine === 'duckdb' ? sql.replace('(6) with', ' with') : sql);
  const columns = values.map(([sql], index) => `${spell(sql)} AS "Value ${index}"`);
  const write = (list, mode) => both[engine].call('derive_dataset', { new_name: 't', sql: `SELECT ${list}`, mode });
  await write(['1 AS id', ...columns], 'create');
  await write(['2 AS id', ...columns], 'append');
  const dataset = await write(["'new' AS extra", ...columns.toReversed(), '3 AS id'], 'append');

  const json = values.map(([, value]) => value);
  const rows = [1, 2, 3].map((id) => [id, ...json, id === 3 ? 'new' : null]);
  const expected = { columns: ['id', ...values.map((_, index) => `Value ${index}`), 'extra'], rows };
  for (const agent of Object.values(both)) {
    expect(await agent.call('query_memory', { sql: 'SELECT * FROM t ORDER BY id' })).toMatchObject(expected);
  }
  expect(await askTrino(`SELECT * FROM cistern.${dataset.table_ident} ORDER BY id`)).toEqual(rows);
  expect(await readWithPyiceberg(dataset.table_ident)).toEqual(rows);

  // An edit finds its row by a value of every type.
  const where = [...values.map((_, index) => `"Value ${index}" IS NOT NULL`), 'id = 2'].join(' AND ');
  await both[engine].call('update_dataset', { name: 't', set: { extra: "'set'" }, where, expect_rows: 1 });
  expect((await both.duckdb.call('recall_dataset', { name: 't' })).rows).toEqual(rows.with(1, [2, ...json, 'set']));
});

test("a derived dataset's files are the very ones that Trino wrote", async () => {
  const { trino } = await agents();
  const dataset = await trino.call('derive_dataset', { new_name: 't', sql: 'SELECT 1 AS n' });
  const [[path]] = await askTrino(`SELECT "$path" FROM cistern.${dataset.table_ident}`);
  expect(path).toMatch(/\/data\/\d{8}_\d{6}_\d+_\w+-[\w-]+\.parquet$/);
});

test('an export keeps the order and the names of a large result', async () => {
  const { trino } = await agents();
  const numbers = 'SELECT x * 1000 + y AS n FROM UNNEST(sequence(0, 199)) a(x), UNNEST(sequence(0, 999)) b(y)';
  await trino.call('derive_dataset', { new_name: 't', sql: numbers });
  const sql = 'SELECT n AS "Row No.", n + 1, NULL AS nothing FROM t ORDER BY -n';
  const [header, ...lines] = csvRows((await trino.download({ sql, fmt: 'csv' })).bytes);
  expect(header).toEqual(['Row No.', '_col1', 'nothing']);
  expect(lines).toHaveLength(200_000);
  expect(lines.findIndex(([n], index) => Number(n) !== 199_999 - index)).toBe(-1);
});

test("Trino prunes files by the manifests' bounds", async () => {
  const { trino } = await agents();
  const rows = [1, 2, 3].map((n) => ({ n, word: `w${n}`, day: `2024-01-0${n}`, price: n + 0.25 }));
  const datasets = [];
  for (const row of rows) datasets.push(await trino.remember('t', [row], { mode: 'append' }));
  // Trino would also skip a file by its own footer. With the other files gone, only the manifests can spare it that.
  const table = `cistern.${datasets[0].table_ident}`;
  const s3 = new S3Client({
    endpoint: SETTINGS.CISTERN_S3_ENDPOINT,
    region: SETTINGS.AWS_REGION,
    forcePathStyle: true,
    credentials: { accessKeyId: LOGIN.user, secretAccessKey: LOGIN.password },
  });
  // The other files are listed and not read, since Trino keeps a small file in memory once it has read it.
  const files = `cistern.${datasets[0].table_ident.replace(/\.(.*)/, '."$1$$files"')}`;
  const others = `SELECT file_path FROM ${files} EXCEPT SELECT "$path" FROM ${table} WHERE n = 2`;
  for (const [path] of await askTrino(others)) {
    const { host, pathname } = new URL(path);
    await s3.send(new DeleteObjectCommand({ Bucket: host, Key: pathname.slice(1) }));
  }
  for (const filter of ['n = 2', "word = 'w2'", "day = DATE '2024-01-02'", 'price = 2.25']) {
    expect(await trino.rows(`SELECT n FROM t WHERE ${filter}`)).toEqual([[2]]);
  }
  const error = await trino.failure('query_memory', { sql: 'SELECT n FROM t' });
  expect(error.code).toBe('unavailable');
  expect(error.message).not.toContain('s3:');
});

test("both engines read an operator's table that Trino wrote, or DuckDB says why not", async () => {
  const both = await agents();
  await askTrino(`CREATE SCHEMA cistern.${schema}`);
  const create = (name, select) => askTrino(`CREATE TABLE cistern.${schema}.${name} AS ${select}`);
  await create('plain', `SELECT ARRAY[1] AS list, CAST(ROW(2) AS ROW(b integer)) AS pair, 3 AS "odd name"`);
  await create('odd', `SELECT CAST(ROW(2) AS ROW("Its id" integer)) AS pair`);
  await create('holed', 'SELECT * FROM (VALUES 1, 2) t(n)');
  await askTrino(`DELETE FROM cistern.${schema}.holed WHERE n = 1`);
  for (const agent of Object.values(both))
    expect(await agent.rows(`TABLE ${schema}.plain`)).toEqual([[[1], { b: 2 }, 3]]);
  expect(await both.trino.rows(`TABLE ${schema}.holed`)).toEqual([[2]]);
  expect(await both.trino.rows(`TABLE ${schema}.odd`)).toEqual([[{ 'Its id': 2 }]]);
  for (const name of ['holed', 'odd']) {
    expect(await both.duckdb.failure('query_memory', { sql: `TABLE ${schema}.${name}` })).toMatchObject({
      code: 'bad_data',
    });
  }
});
