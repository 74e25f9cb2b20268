import { TIMESTAMP_NS } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { storableRelation } from '../../src/relations/storable.ts';
import { uniqueNames } from '../../src/schema/names.ts';
import { useTables } from './typed-support.ts';

const { workspace, relationOf, store } = useTables();
const BIG = '12345678901234567890123456789012345678';

test.each([
  ['(-128)::TINYINT', 'integer', '-128'],
  ['65535::USMALLINT', 'integer', '65535'],
  ['4294967295::UINTEGER', 'bigint', '4294967295'],
  ['18446744073709551615::UBIGINT', 'decimal(20,0)', '18446744073709551615'],
  [`${BIG}::HUGEINT`, 'decimal(38,0)', BIG],
  [`${BIG}::UHUGEINT`, 'decimal(38,0)', BIG],
  [`'-${BIG}'::BIGNUM`, 'decimal(38,0)', `-${BIG}`],
  [`'2024-02-29 01:02:03'::TIMESTAMP_S`, 'timestamp', '2024-02-29 01:02:03'],
  [`'2024-02-29 01:02:03.004'::TIMESTAMP_MS`, 'timestamp', '2024-02-29 01:02:03.004'],
  [`'b'::ENUM('a', 'b')`, 'varchar', 'b'],
  ['NULL', 'varchar', null],
  ['[]', 'array(varchar)', '[]'],
  ['MAP {}', 'map(varchar,varchar)', '{}'],
  ['[1, NULL]::TINYINT[2]', 'array(integer)', '[1, NULL]'],
  ['[[1, 2], NULL]::INTEGER[2][2]', 'array(array(integer))', '[[1, 2], NULL]'],
  [`(1, 'a')`, 'row(field_1 integer, field_2 varchar)', `{'field_1': 1, 'field_2': a}`],
  ['[{a: 1::UTINYINT}, NULL, {a: NULL}]', 'array(row(a integer))', `[{'a': 1}, NULL, {'a': NULL}]`],
  [`MAP {1::TINYINT: [[${BIG}]]}`, 'map(integer,array(array(decimal(38,0))))', `{1=[[${BIG}]]}`],
])('%s is stored as %s with no warning', async (sql, type, text) => {
  expect(await store(`SELECT ${sql} AS item`)).toMatchObject({ types: [type], rows: [[text]], warnings: [] });
});

test.each([
  [`'2020-12-31 23:59:59.9999996'::TIMESTAMP_NS`, 'timestamp', '2020-12-31 23:59:59.999999'],
  [`'1969-12-31 23:59:59.9999996'::TIMESTAMP_NS`, 'timestamp', '1969-12-31 23:59:59.999999'],
  [`'infinity'::TIMESTAMP_NS`, 'timestamp', 'infinity'],
  [`'2020-01-01 02:00:00.0000019+02'::TIMESTAMPTZ_NS`, 'timestamp with time zone', '2020-01-01 00:00:00.000001+00'],
  [`'23:59:59.9999996'::TIME_NS`, 'time', '23:59:59.999999'],
  [`'01:02:03+02'::TIMETZ`, 'time', '23:02:03'],
  [`'{"a": 1}'::JSON`, 'varchar', '{"a": 1}'],
  [`INTERVAL '14 months 3 days 4 hours 5 minutes 6.5 seconds'`, 'varchar', 'P1Y2M3DT4H5M6.5S'],
  [`INTERVAL '0 days'`, 'varchar', 'PT0S'],
  [`INTERVAL '-1 day'`, 'varchar', 'P-1D'],
  [`INTERVAL '1 month -100 hours -10 seconds'`, 'varchar', 'P1MT-100H-10S'],
  [`INTERVAL '-1 microsecond'`, 'varchar', 'PT-0.000001S'],
  ['NULL::INTERVAL', 'varchar', null],
  [`[{wait: INTERVAL '90 minutes'}]`, 'array(row(wait varchar))', `[{'wait': PT1H30M}]`],
  [`'0101'::BIT`, 'varchar', '0101'],
  [`{a: ${BIG}::DECIMAL(38,0)}::VARIANT`, 'varchar', `{"a":${BIG}}`],
  ['NULL::VARIANT', 'varchar', null],
  [`'POINT(0.1 2)'::GEOMETRY`, 'varchar', 'POINT (0.1 2)'],
  ['2::UNION(n INTEGER, s VARCHAR)', 'row(n integer, s varchar)', `{'n': 2, 's': NULL}`],
  ['struct_pack()', 'varchar', '{}'],
])('%s is stored as %s with a warning', async (sql, type, text) => {
  const warnings = [expect.stringContaining('Column "x": ')];
  expect(await store(`SELECT ${sql} AS x`)).toMatchObject({ types: [type], rows: [[text]], warnings });
});

test('wide integers become bigint on request, and overflow fails rather than rounds', async () => {
  const sum = (rows) => relationOf(`SELECT sum(4611686018427387905) FROM range(${rows})`, { wideIntegers: 'bigint' });
  expect(await store(await sum(1))).toMatchObject({ types: ['bigint'], rows: [['4611686018427387905']] });
  await expect(store(await sum(2))).rejects.toThrow(/Conversion Error/);
  await expect(store(`SELECT ${BIG}9::HUGEINT`)).rejects.toThrow(/Conversion Error/);
});

test('the rows are not read', async () => {
  const columns = [{ name: 'at', sql: 'at', type: TIMESTAMP_NS }];
  expect((await storableRelation(workspace, 'no_such_table', columns)).warnings).toHaveLength(1);
});

test('names stay as given unless they are empty or clash', () => {
  expect(uniqueNames(['Order ID', 'é', '__proto__'])).toEqual({ names: ['Order ID', 'é', '__proto__'], warnings: [] });
  const { names, warnings } = uniqueNames(['id', 'ID', '', 'id', 'id_2', 'column_3', 'a\0b', '__duckdb_field_id']);
  expect(names).toEqual(['id', 'ID_3', 'column_3_2', 'id_4', 'id_2', 'column_3', 'a_b', '__duckdb_field_id_2']);
  expect(warnings).toEqual([expect.stringContaining('column 2 ("ID") is now "ID_3"')]);
});
