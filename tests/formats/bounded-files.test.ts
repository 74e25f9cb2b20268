import { stat } from 'node:fs/promises';
import { beforeAll, expect, test } from 'vitest';
import { mayShareValues } from '../../src/iceberg/prune.ts';
import { copyToParquet } from '../../src/relations/copy.ts';
import { pathList, scanTable, tableRelation } from '../../src/relations/scan.ts';
import { splitFile } from '../../src/relations/split.ts';
import { newSchema } from '../../src/schema/fields.ts';
import { useTables } from './typed-support.ts';

const { workspace, relationOf, store } = useTables();

const ROWS = 400_000;
const EVERY_KIND = `SELECT {a: [i], m: map {'k': i % 7}} AS nested, (i - 200000)::INTEGER AS n, i * -10000000000 AS big,
  (i / 8)::REAL AS r, i / 3 - 50 AS d, (i * 0.01 - 99)::DECIMAL(9,2) AS price, (i * 1e20::DECIMAL(30,2))::DECIMAL(38,2) AS huge,
  i > 250000 AS late, DATE '1900-01-01' + (i // 9)::INTEGER AS day, TIME '00:00:00' + to_microseconds(i) AS clock,
  make_timestamp(i - 9) AS ts, make_timestamptz(i * 1000) AS tz, 'é' || lpad(i::VARCHAR, 7, '0') || repeat('🌍', 70) AS text,
  'region ' || i % 5 AS few, CASE WHEN i > 300000 THEN i END AS sparse FROM range(${ROWS}) AS t(i)`;

const split = {};
beforeAll(async () => {
  const relation = await relationOf(EVERY_KIND);
  const { columns } = newSchema(relation.columns);
  const whole = await copyToParquet(workspace, relation, columns);
  Object.assign(split, {
    columns,
    files: await splitFile(workspace.session, whole, columns, whole.sizeBytes / 4),
  });
});

test('the pieces of a file hold its rows, in order', async () => {
  const { columns, files } = split;
  expect(files.length).toBeGreaterThan(2);
  const paths = files.map(({ path }) => path);
  const differing = `SELECT count(*), count(*) FILTER (a IS DISTINCT FROM b)
    FROM ${scanTable({ columns, paths })} AS a POSITIONAL JOIN (${EVERY_KIND}) AS b`;
  expect(await workspace.session.rows(differing)).toEqual([[BigInt(ROWS), 0n]]);
  for (const { path, sizeBytes } of files) expect((await stat(path)).size).toBe(sizeBytes);
});

test('each piece has the row count and the bounds that writing it alone gives', async () => {
  const { columns, files } = split;
  for (const { path, rowCount, stats } of files) {
    const alone = await copyToParquet(workspace, tableRelation({ columns, paths: [path] }), columns);
    expect({ rowCount, stats }).toEqual({ rowCount: alone.rowCount, stats: alone.stats });
  }
});

test('the Bloom filters of the pieces still answer', async () => {
  const relation = await relationOf(`SELECT i, 'region ' || i % 500 AS few FROM range(${ROWS}) AS t(i)`);
  const { columns } = newSchema(relation.columns);
  const files = await splitFile(workspace.session, await copyToParquet(workspace, relation, columns), columns, 1);
  const paths = pathList(files.map(({ path }) => path));
  const excludes = async (value) =>
    (
      await workspace.session.rows(`SELECT bloom_filter_excludes FROM parquet_bloom_probe(${paths}, 'few', '${value}')`)
    ).flat();
  expect(await excludes('region 3')).toEqual([false, false, false, false]);
  expect(await excludes('region 3x')).toEqual([true, true, true, true]);
});

test('a few very wide rows are bounded too', async () => {
  const sql = `SELECT i, (SELECT string_agg(md5(i || '-' || j), '') FROM range(64) AS u(j)) AS text FROM range(40000) AS t(i)`;
  const { files } = await store(sql);
  expect(files.length).toBeGreaterThan(1);
  expect(Math.max(...files.map(({ sizeBytes }) => sizeBytes))).toBeLessThan(40 * 2 ** 20);
});

test.each([
  ['-5, 3', '3, 9', true],
  ['-5, 3', '4, 9', false],
  ['1, NULL', '9, NULL', true],
  ['NULL::INTEGER', '1', false],
  ['-1.50, -1.25', '-1.24, 2.00', false],
  ['-1.50, 1.25', '0.00, 2.00', true],
  ["'a', 'z'", "'é', '🌍'", false],
  [`'${'a'.repeat(20)}1'`, `'${'a'.repeat(20)}2'`, true],
  ["DATE '1960-01-01'", "DATE '1980-01-01'", false],
  ["DATE '1960-01-01', 'infinity'::DATE", "'infinity'::DATE", true],
  ["0.0::DOUBLE, 'nan'::DOUBLE", "'nan'::DOUBLE", true],
])('files of %s and of %s may share a value: %s', async (first, second, expected) => {
  const [a, b] = [await store(`SELECT unnest([${first}]) AS v`), await store(`SELECT unnest([${second}]) AS v`)];
  expect(mayShareValues(a.columns, a.files[0], b.files[0])).toBe(expected);
  expect(mayShareValues(a.columns, b.files[0], a.files[0])).toBe(expected);
});
