import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { stageAppend } from '../../src/relations/append.ts';
import { applyTypes } from '../../src/relations/conform.ts';
import { exactCast } from '../../src/relations/exact-cast.ts';
import { useTables } from './typed-support.ts';

const { workspace, relationOf, store } = useTables();
const append = async (stored, offered) => store(offered, await store(stored));
const appendValue = (stored, offered) => append(`SELECT ${stored} AS x`, `SELECT ${offered} AS x`);
const decimal = (precision, scale) => ({ kind: 'decimal', precision, scale });

describe('an append', () => {
  test.each([
    ['1.5::DOUBLE', '30', 'double', ['1.5', '30.0']],
    ['1.5::DOUBLE', '0.1', 'double', ['1.5', '0.1']],
    ['1.5::DOUBLE', `'NaN'`, 'double', ['1.5', 'nan']],
    ['1.5::FLOAT', '0.1::DOUBLE', 'real', ['1.5', '0.1']],
    ['1.5::FLOAT', '16777217', 'double', ['1.5', '16777217.0']],
    ['1', '30::DOUBLE', 'integer', ['1', '30']],
    ['1', '2::BIGINT', 'integer', ['1', '2']],
    ['1', '9007199254740993', 'bigint', ['1', '9007199254740993']],
    ['1', `'9007199254740993'`, 'bigint', ['1', '9007199254740993']],
    ['1', 'NULL::DATE', 'integer', ['1', null]],
    ['1', 'NULL', 'integer', ['1', null]],
    ['1.25', '0.1::DOUBLE', 'decimal(3,2)', ['1.25', '0.10']],
    ['1.25', '1e22::DOUBLE', 'decimal(25,2)', ['1.25', '10000000000000000000000.00']],
    ['1.25', `'12.30'`, 'decimal(4,2)', ['1.25', '12.30']],
    [`DATE '2024-01-01'`, `TIMESTAMP '2024-01-02'`, 'date', ['2024-01-01', '2024-01-02']],
    [
      `TIMESTAMP '2024-01-01 01:00:00'`,
      `DATE '2024-01-02'`,
      'timestamp',
      ['2024-01-01 01:00:00', '2024-01-02 00:00:00'],
    ],
    [
      `TIMESTAMPTZ '2024-01-01'`,
      `'2024-01-02T10:00+02:00'`,
      'timestamp with time zone',
      ['2024-01-01 00:00:00+00', '2024-01-02 08:00:00+00'],
    ],
    [`'a'`, '12.30', 'varchar', ['a', '12.30']],
    [`'a'`, `TIMESTAMPTZ '2024-01-02 10:00:00+02'`, 'varchar', ['a', '2024-01-02T08:00:00Z']],
    [`'a'`, '0.5::DECIMAL(1,1)', 'varchar', ['a', '0.5']],
    [`'a'`, `TIME '10:00:00.5'`, 'varchar', ['a', '10:00:00.500']],
    [`'a'`, '[1.50, NULL]', 'varchar', ['a', '["1.50",null]']],
    [`'a'`, '{n: [1]}', 'varchar', ['a', '{"n":[1]}']],
    [`'a'::BLOB`, `'Yg=='`, 'varbinary', ['a', 'b']],
    ['true', `'FALSE'`, 'boolean', ['true', 'false']],
    ['NULL', `'a'`, 'varchar', [null, 'a']],
    ['[1.5::DOUBLE]', '[2, NULL]', 'array(double)', ['[1.5]', '[2.0, NULL]']],
    ['{a: 1, b: 2}', '{B: 4, a: 3}', 'row(a integer, b integer)', [`{'a': 1, 'b': 2}`, `{'a': 3, 'b': 4}`]],
    [`MAP {'a': 1}`, '{b: 2::BIGINT, c: NULL}', 'map(varchar,integer)', ['{a=1}', '{b=2}']],
    ['MAP {1: 1}', '{"2": 3}', 'map(integer,integer)', ['{1=1}', '{2=3}']],
  ])('to %s of %s keeps the stored files, as %s', async (stored, offered, type, values) => {
    const table = await appendValue(stored, offered);
    expect(table).toMatchObject({ types: [type], rows: values.map((value) => [value]), extendsBase: true });
  });

  test.each([
    ['30', '30.5::DOUBLE', 'double', ['30.0', '30.5']],
    ['30', '30.5', 'decimal(11,1)', ['30.0', '30.5']],
    ['9007199254740993', '0.5::DOUBLE', 'decimal(20,1)', ['9007199254740993.0', '0.5']],
    ['0.1::DOUBLE', '9007199254740993', 'decimal(17,1)', ['0.1', '9007199254740993.0']],
    ['1.25', '1e-7::DOUBLE', 'decimal(8,7)', ['1.2500000', '0.0000001']],
    ['1::DECIMAL(38,0)', '0.5', 'decimal(38,1)', ['1.0', '0.5']],
    [`DATE '2024-01-01'`, `'2024-01-02T03:04:05'`, 'timestamp', ['2024-01-01 00:00:00', '2024-01-02 03:04:05']],
    ['NULL', '7', 'integer', [null, '7']],
    ['[]', '[7]', 'array(integer)', ['[]', '[7]']],
    ['MAP {1: 1}', 'MAP {2: 0.5::DOUBLE}', 'map(integer,double)', ['{1=1.0}', '{2=0.5}']],
    [
      '[{a: 1}, NULL]',
      `[{b: 'x', a: 3000000000}]`,
      'array(row(a bigint, b varchar))',
      [`[{'a': 1, 'b': NULL}, NULL]`, `[{'a': 3000000000, 'b': x}]`],
    ],
  ])('to %s of %s rewrites the table as %s, and says so', async (stored, offered, type, values) => {
    const table = await appendValue(stored, offered);
    expect(table).toMatchObject({ types: [type], rows: values.map((value) => [value]), extendsBase: false });
    expect(table.warnings[0]).toMatch(/^Column "x/);
  });

  test.each([
    ['1', `['2', '2.5', 'abc']`, 'Row 3, column "x": "abc" does not fit integer exactly.'],
    ['1', `['+2', '+14155550123']`, 'Row 2, column "x": "+14155550123"'],
    ['1', `['2', '00501']`, 'Row 2, column "x": "00501"'],
    ['1', `['0x10']`, 'Row 1'],
    ['1', '[NULL, true]', 'Row 2, column "x": "true"'],
    ['1.25', `[1, 'nan'::DOUBLE]`, 'Row 2, column "x": "NaN"'],
    ['1.25', '[1, 1e300]', 'Row 2'],
    ['1e300', '[1, 9007199254740993]', 'Row 2, column "x": "9007199254740993"'],
    [`DATE '2024-01-01'`, `['2024-02-30']`, 'Row 1'],
    [`TIMESTAMP '2024-01-01'`, `['2024-01-01T10:00:00+02:00']`, 'Row 1'],
    [`TIMESTAMP '2024-01-01'`, `['2024-01-01T10:00:00.1234567']`, 'Row 1'],
    [`TIMESTAMP '2024-01-01'`, `[TIMESTAMPTZ '2024-01-01']`, 'Row 1'],
    ['[{n: 1}]', `[[{n: '1'}, {n: '2'}], [{n: '3'}, {n: 'x'}]]`, 'Row 2, column "x[].n": "x"'],
    ['[1]', '[NULL, 2]', 'Row 2'],
  ])('to %s of %s names the value that does not fit', async (stored, list, message) => {
    const refusal = { code: 'bad_data', message: expect.stringContaining(message) };
    await expect(appendValue(stored, `unnest(${list})`)).rejects.toMatchObject(refusal);
  });

  test('matches columns by name, fills in missing ones and adds new ones at the end', async () => {
    const table = await append(
      `SELECT 1 AS id, {n: 1} AS "It's", 'a' AS note`,
      `SELECT [true] AS fresh, 'b' AS NOTE, 2 AS id`,
    );
    expect(table).toMatchObject({
      names: ['id', "It's", 'note', 'fresh'],
      rows: [
        ['1', `{'n': 1}`, 'a', null],
        ['2', null, 'b', '[true]'],
      ],
      extendsBase: true,
      warnings: ['Column "fresh": added, and null in earlier rows.'],
    });
  });

  test('works with no rows on either side', async () => {
    expect(await append('SELECT 1 AS x WHERE false', 'SELECT 0.5::DOUBLE AS x')).toMatchObject({ rows: [['0.5']] });
    expect(await append('SELECT 1 AS x', `SELECT 'a' AS x WHERE false`)).toMatchObject({ rows: [['1']], files: [] });
  });

  test('evaluates its rows once, even when it checks them', async () => {
    await workspace.session.run('CREATE SEQUENCE counter');
    expect((await appendValue('0', `nextval('counter') / 2`)).rows).toEqual([['0.0'], ['0.5']]);
    expect(await workspace.session.rows(`SELECT currval('counter')`)).toEqual([[1n]]);
  });

  test('of equal types is one statement', async () => {
    const [base, relation] = [
      await store('SELECT 1 AS x, [{a: 1}] AS y'),
      await relationOf('SELECT 2 AS x, [{a: 2}] AS y'),
    ];
    const statements = vi.spyOn(workspace.session, 'rows');
    await stageAppend(workspace, relation, { ...base, sizeBytes: 0 });
    expect(statements.mock.calls).toEqual([[expect.stringMatching(/^COPY/)]]);
    statements.mockRestore();
  });

  test('counts rows rightly past the first row group', async () => {
    const offered = `SELECT CASE WHEN range = 299999 THEN 'x' ELSE '1' END AS x FROM range(300000)`;
    await expect(append('SELECT 1 AS x', offered)).rejects.toThrow('Row 300000,');
  });
});

describe('forced types', () => {
  const force = async (sql, types) => store(await applyTypes(workspace, await relationOf(sql), types));

  test('convert the named columns exactly', async () => {
    const types = { ZIP: { kind: 'integer' }, price: decimal(6, 2), at: { kind: 'timestamp' } };
    const table = await force(
      `SELECT '00501' zip, 1.5::DOUBLE price, TIMESTAMPTZ '2024-01-01 02:00:00+02' "at", 7 n`,
      types,
    );
    expect(table.types).toEqual(['integer', 'decimal(6,2)', 'timestamp', 'integer']);
    expect(table.rows).toEqual([['501', '1.50', '2024-01-01 00:00:00', '7']]);
  });

  test.each([
    ['[1, 1.005]', decimal(6, 2)],
    ['[1, 1.5]', { kind: 'integer' }],
    ['[1, 3000000000]', { kind: 'integer' }],
    ['[1, 9007199254740993]', { kind: 'double' }],
    [`['1', '1e400']`, { kind: 'double' }],
    ['[0.5::DOUBLE, 0.123456789012]', { kind: 'real' }],
    [`[NULL, TIMESTAMP '2024-01-01 00:00:01']`, { kind: 'date' }],
    ['[{a: 1, b: NULL}, {a: 1, b: 2}]', { kind: 'row', fields: [{ name: 'a', type: { kind: 'bigint' } }] }],
  ])('never round %s', async (list, type) => {
    const refusal = { code: 'bad_data', message: expect.stringMatching(/^Row 2, column "x/) };
    await expect(force(`SELECT unnest(${list}) AS x`, { x: type })).rejects.toMatchObject(refusal);
  });

  test('name the nearest column to an unknown one', async () => {
    const refusal = { code: 'invalid_argument', hint: expect.stringContaining('Did you mean "amount"?') };
    await expect(force('SELECT 1 AS amount', { amout: { kind: 'double' } })).rejects.toMatchObject(refusal);
  });

  test('turn the text of a number into a decimal exactly when it fits', async () => {
    const number = fc.record({
      digits: fc.oneof(
        fc.bigInt(-(10n ** 40n), 10n ** 40n),
        fc.bigInt(-(10n ** 17n), 10n ** 17n),
        fc.bigInt(-999n, 999n),
      ),
      point: fc.nat(20),
      exponent: fc.integer({ min: -25, max: 25 }),
    });
    const property = fc.asyncProperty(
      fc.array(number, { minLength: 100, maxLength: 100 }),
      fc.nat(38),
      async (numbers, scale) => {
        const texts = numbers.map(({ digits, point, exponent }) => {
          const padded = String(digits < 0n ? -digits : digits).padStart(point + 1, '0');
          const split = padded.length - point;
          return `'${digits < 0n ? '-' : ''}${padded.slice(0, split)}.${padded.slice(split)}${exponent ? `e${exponent}` : ''}'`;
        });
        const expected = numbers.map(({ digits, point, exponent }) => {
          const [scaled, divisor] = [digits * 10n ** BigInt(exponent + scale + 50), 10n ** BigInt(point + 50)];
          const unscaled = scaled / divisor;
          return scaled % divisor === 0n && unscaled * unscaled < 10n ** 76n ? unscaled : null;
        });
        const cast = exactCast('x', { kind: 'varchar' }, decimal(38, scale));
        const rows = await workspace.session.rows(`SELECT ${cast} FROM unnest([${texts.join(', ')}]) AS t(x)`);
        expect(rows.map(([value], index) => [texts[index], value?.value ?? null])).toEqual(
          expected.map((value, index) => [texts[index], value]),
        );
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 40, endOnFailure: true });
  });
});
