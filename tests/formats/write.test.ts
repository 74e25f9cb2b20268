import { stat } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { scanTable } from '../../src/relations/scan.ts';
import { useTables } from './typed-support.ts';

const { workspace, store } = useTables();
const hex = (base64) => (base64 === undefined ? undefined : Buffer.from(base64, 'base64').toString('hex'));
const utf8 = (text) => Buffer.from(text).toString('hex');

test('a file carries field ids at every depth, and its true size', async () => {
  const { files } = await store(`SELECT 1 AS a, [{"b.c": MAP {'k': 1}}] AS "It's", 2 AS z`);
  const ids = await workspace.session.rows(
    `SELECT name || '=' || field_id FROM parquet_schema('${files[0].path}') WHERE field_id IS NOT NULL`,
  );
  expect(ids.flat()).toEqual(['a=1', "It's=2", 'element=3', 'b.c=4', 'key=5', 'value=6', 'z=7']);
  expect(files[0]).toMatchObject({ rowCount: 1, sizeBytes: (await stat(files[0].path)).size });
  expect(Object.keys(files[0].stats)).toEqual(['1', '7']);
});

test('rows keep their order across row groups', async () => {
  const table = await store('SELECT range AS n FROM range(400000) ORDER BY n DESC');
  const numbered = `SELECT n, row_number() OVER () AS position FROM ${scanTable(table)}`;
  expect(await workspace.session.rows(`SELECT count(*) FROM (${numbered}) WHERE n + position = 400000`)).toEqual([
    [400000n],
  ]);
});

test('no rows make no files, and can still be scanned', async () => {
  expect(await store('SELECT [1] AS a WHERE false')).toMatchObject({ files: [], types: ['array(integer)'], rows: [] });
});

test("an error in the relation's own SQL passes through", async () => {
  await expect(store(`SELECT error('mine')::INTEGER AS a`)).rejects.toThrow('Invalid Input Error: mine');
});

test.each([
  ['[true, false]', '00', '01'],
  ['[-2, 258]', 'feffffff', '02010000'],
  ['[9007199254740993]', '0100000000002000', '0100000000002000'],
  ['[0.0::DOUBLE]', '0000000000000080', '0000000000000000'],
  [`['-inf'::FLOAT, 0.1]`, '000080ff', 'cdcccc3d'],
  [`[1, 'nan'::DOUBLE]`, undefined, undefined],
  ['[-1.29, 1.28]', 'ff7f', '0080'],
  ['[-0.05, 0]::DECIMAL(2,2)[]', 'fb', '00'],
  [`[DATE '1969-12-31', 'infinity']`, 'ffffffff', undefined],
  [`[DATE '0001-01-01' - 1, '1970-01-02']`, undefined, '01000000'],
  [`[TIME '00:00:00.000001', '00:00:01']`, '0100000000000000', '40420f0000000000'],
  [`[TIMESTAMP '1969-12-31 23:59:59.999999']`, 'ffffffffffffffff', 'ffffffffffffffff'],
  [`[TIMESTAMPTZ '1970-01-01 02:00:01+02']`, '40420f0000000000', '40420f0000000000'],
  [`['', 'é']`, '', utf8('é')],
  [`[repeat('😀', 17)]`, utf8('😀'.repeat(16)), utf8(`${'😀'.repeat(15)}😁`)],
  ['[repeat(chr(55295), 17)]', utf8('\ud7ff'.repeat(16)), utf8(`${'\ud7ff'.repeat(15)}\ue000`)],
  ['[repeat(chr(1114111), 17)]', utf8('\u{10ffff}'.repeat(16)), undefined],
  [`['\\x01'::BLOB || repeat('\\xFF'::BLOB, 20)]`, `01${'ff'.repeat(15)}`, '02'],
  ['[uuid()]', undefined, undefined],
])('the bounds of %s are right or absent', async (list, lower, upper) => {
  const { files } = await store(`SELECT unnest(${list}) AS "a""b" UNION ALL SELECT NULL`);
  const stats = files[0].stats[1];
  expect([stats.nulls, hex(stats.lower), hex(stats.upper)]).toEqual([1, lower, upper]);
});

test('a row group without bounds does not leave the bounds of the others standing', async () => {
  const { files } = await store(`SELECT if(range = 200000, repeat('é', 300), 'a') AS s FROM range(250000)`);
  expect([undefined, utf8(`${'é'.repeat(15)}ê`)]).toContain(hex(files[0].stats[1].upper));
});
