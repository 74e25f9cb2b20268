import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const column = (cells, hints = {}, delimiter = ',') =>
  read(`v${delimiter}k\n${cells.map((cell) => `"${cell}"${delimiter}x\n`).join('')}`, hints);
/** Repeats the first cell until the others lie beyond the sample. */
const late = ([first, ...others]) => [...Array(600).fill(first), ...others];

describe.each([
  ['in the sample', (cells) => cells],
  ['beyond the sample', late],
])('with the deciding value %s', (_, arrange) => {
  test.each([
    [['1', '-9223372036854775808'], 'bigint'],
    [['1', '12345678901234567890'], 'decimal(38,0)'],
    [['1', '9'.repeat(39)], 'varchar'],
    [['1', '00501'], 'varchar'],
    [['1', '1.75'], 'decimal(18,2)', ['1.00', '1.75']],
    [['1.5', '2.500'], 'decimal(18,3)', ['1.500', '2.500']],
    [['1.5', '649686000000001631.440'], 'decimal(38,3)', ['1.500', '649686000000001631.440']],
    [['0.5', '0.30000000000000004'], 'double'],
    [['0.5', '0.30000000000000001'], 'decimal(38,17)', ['0.50000000000000000', '0.30000000000000001']],
    [['0.5', '1.5E+3', 'NaN', '-Infinity'], 'double', ['0.5', '1500.0', 'nan', '-inf']],
    [['1e3', '9007199254740993'], 'decimal(38,0)', ['1000', '9007199254740993']],
    [['1e3', '1e400'], 'varchar'],
    [['', '7'], 'bigint', [null, '7']],
    [['N/A', ' 7 ', '#DIV/0!'], 'bigint', [null, '7', null], 'read as null'],
    [['NA', 'DE', ''], 'varchar'],
    [['NA', 'N/A'], 'varchar'],
    [['+4915112345678', '+14155550100'], 'varchar'],
    ...['4155550100', '-3', '1.5', '1e3', '1,234.5'].map((n) => [[n, '+14155550123'], 'varchar', undefined, 'codes']),
    [['612345678', '+34 612 345 678'], 'varchar'],
    [['1 234', '+34 612 345 678'], 'varchar'],
    [['-3', '+5', '+999999999'], 'bigint', ['-3', '5', '999999999']],
    [['-3', '+1.25', '+14155550123.00'], 'decimal(18,2)', ['-3.00', '1.25', '14155550123.00']],
    [['-3', '+14,155,550,123'], 'bigint', ['-3', '14155550123']],
    [['192.168.100.200', '110.120.130.140'], 'varchar'],
    [['1.2.10', '1.3.11'], 'varchar'],
    [['1', '2', 'about 3'], 'varchar', undefined, '"about 3"'],
    [['5', '1,234.5', '(2.5)', '3-', '−4'], 'decimal(18,1)', ['5.0', '1234.5', '-2.5', '-3.0', '-4.0'], '1,234.5'],
    [['1,234', '1,5'], 'decimal(18,3)', ['1.234', '1.500']],
    [['1.234', '1.234,5'], 'decimal(18,1)', ['1234.0', '1234.5']],
    [['$5', '-$1,200.50'], 'decimal(18,2)', ['5.00', '-1200.50'], '$ signs'],
    [['$5', '€5'], 'varchar'],
    [['TRUE', 'false'], 'boolean', ['true', 'false']],
    [['true', '1'], 'varchar'],
    [['2024-02-29', '2025-02-29'], 'varchar'],
    [['2025-01-02', '2025-01-02T03:04'], 'timestamp', ['2025-01-02 00:00:00', '2025-01-02 03:04:00']],
    [['2025-01-02 03:04:05', '2025-01-02T03:04:05Z'], 'varchar'],
    [
      ['2025-01-02T03:04:05Z', '2025-01-02 03:04 +0100'],
      'timestamp with time zone',
      ['2025-01-02 03:04:05+00', '2025-01-02 02:04:00+00'],
    ],
    [['10:00:00', '10:00:00.123456789'], 'time', ['10:00:00', '10:00:00.123456'], 'microsecond'],
    [['01/03/2025', '25/03/2025'], 'date', ['2025-03-01', '2025-03-25'], 'read as 2025-03-01'],
    [['1/1/25', '3/25/25 1:05 PM'], 'timestamp', ['2025-01-01 00:00:00', '2025-03-25 13:05:00'], 'Two-digit'],
    [['13/01/2025', '01/13/2025'], 'varchar'],
    [['01.03.2025', '02.03.2025'], 'date', ['2025-03-01', '2025-03-02']],
    [['5 May 2025', 'March 7, 2025', '2025/3/9'], 'date', ['2025-05-05', '2025-03-07', '2025-03-09']],
  ])('%j is %s', async (cells, type, values = cells, warning = '') => {
    const result = await column(arrange(cells));
    expect(result.types[0]).toBe(type);
    expect(result.values).toEqual(arrange(values));
    expect(result.warnings).toContain(warning);
  });

  test.each([
    ['phone', ['123456', '+298123456'], 'varchar', '+298123456'],
    ['Tel. privat', ['123456', '+298123456'], 'varchar', '+298123456'],
    ['exchange_code', ['300', '+1500000000'], 'varchar', '+1500000000'],
    ...['changed_by', 'importer', 'costumer', 'nonprofit'].map((name) => [
      name,
      ['300', '+14155550123'],
      'varchar',
      '+14155550123',
    ]),
    ['phone_revenue', ['300', '+298123456'], 'bigint', '298123456'],
    ['hotel', ['300', '+298123456'], 'bigint', '298123456'],
    ['amount', ['-40', '+1500000000'], 'bigint', '1500000000'],
    ['Net change', ['+1500000', '+25000000'], 'bigint', '25000000'],
    ['balance', ['+12.50', '+1500000000'], 'decimal(18,2)', '1500000000.00'],
  ])('the name %s tells whether %j has a phone number', async (name, cells, type, last) => {
    const { types, values } = await read(`${name},k\n${arrange(cells).join(',x\n')},x\n`);
    expect([types[0], values.at(-1)]).toEqual([type, last]);
  });

  test('types makes a number of what looks like a phone number', async () => {
    const { values } = await column(arrange(['1', '+14155550123', '+34 612 345 678']), { types: { v: 'bigint' } });
    expect(values.slice(-2)).toEqual(['14155550123', '34612345678']);
  });

  test('dates that fit either order need date_order', async () => {
    const cells = arrange(['01/01/2025', '01/03/2025']);
    await expect(column(cells)).rejects.toMatchObject(failure('bad_data', 'Column "v"', 'date_order'));
    expect((await column(cells, { date_order: 'mdy' })).values.at(-1)).toBe('2025-01-03');
    expect((await column(cells, { types: { v: 'text' } })).values.at(-1)).toBe('01/03/2025');
  });

  test('1.234 in a semicolon file needs decimal_separator', async () => {
    const cells = arrange(['7', '1.234']);
    await expect(column(cells, {}, ';')).rejects.toMatchObject(failure('bad_data', 'Column "v"', 'decimal_separator'));
    expect((await column(cells, { decimal_separator: ',' }, ';')).values.at(-1)).toBe('1234');
    expect((await column(cells, { decimal_separator: '.' }, ';')).values.at(-1)).toBe('1.234');
    expect((await column([...cells, '1.5'], {}, ';')).values.at(-2)).toBe('1.234');
  });

  test.each([
    ['varchar', ['123', '2025-01-02', 'N/A'], 'varchar'],
    ['double', ['30', 'NaN'], 'double', ['30.0', 'nan']],
    ['real', ['30', '0.1'], 'real', ['30.0', '0.1']],
    ['integer', ['1', '30.0', '1e3'], 'integer', ['1', '30', '1000']],
    ['integer', ['1', '30.5'], 'decimal(18,1)', ['1.0', '30.5']],
    ['integer', ['1', '2147483648'], 'bigint'],
    ['decimal(10,2)', ['1', '12.300'], 'decimal(10,2)', ['1.00', '12.30']],
    ['decimal(10,2)', ['1', '1.234'], 'decimal(18,3)', ['1.000', '1.234']],
    ['boolean', ['yes', '0'], 'boolean', ['true', 'false']],
    ['varbinary', ['aGk=', 'AA=='], 'varbinary', ['hi', '\\x00']],
    ['uuid', ['', '123e4567-e89b-12d3-a456-426614174000'], 'uuid', [null, '123e4567-e89b-12d3-a456-426614174000']],
    ['date', ['2025-01-02', '2025-01-03 00:00:00'], 'date', ['2025-01-02', '2025-01-03']],
    ['date', ['2025-01-02 00:00', '2025-01-03 04:00'], 'timestamp', ['2025-01-02 00:00:00', '2025-01-03 04:00:00']],
  ])('a %s column takes %j as %s', async (existing, cells, type, values = cells) => {
    const result = await column(arrange(cells), { existing: { V: existing } });
    expect([result.types[0], result.values]).toEqual([type, arrange(values)]);
  });

  test.each([
    ['existing', 'bigint', ['1', 'abc']],
    ['existing', 'bigint', ['1', '007']],
    ['existing', 'timestamp', ['2025-01-02 03:04', '2025-01-02T03:04:05Z']],
    ['existing', 'array(int)', ['', '[1]']],
    ['types', 'integer', ['1', '30.5']],
    ['types', 'decimal(4,2)', ['1', '1.234']],
    ['types', 'decimal(4,2)', ['1', '100']],
    ['types', 'double', ['1', '9007199254740993']],
    ['types', 'real', ['1', '16777217']],
    ['types', 'date', ['2025-01-02', '2025-01-02 03:04']],
    ['types', 'time', ['10:00', '10:00:00.1234567']],
  ])('%s %s refuses the last of %j', async (hint, type, cells) => {
    const line = arrange(cells).length + 1;
    await expect(column(arrange(cells), { [hint]: { v: type } })).rejects.toMatchObject(
      failure('bad_data', `Line ${line}, column "v": "${cells[1]}"`),
    );
  });
});

test('one column settles the conventions of another', async () => {
  const { rows } = await read('a;b;c;d\n1.234;12,5;01/03/2025;25/03/2025\n');
  expect(rows).toEqual([['1234', '12.5', '2025-03-01', '2025-03-25']]);
});

test('spreadsheet serial dates stay numbers, and are pointed out', async () => {
  const { rows, warnings } = await read('order_date,salary\n45657,45657\n');
  expect(rows).toEqual([['45657', '45657']]);
  expect(warnings).toMatch(/^Column "order_date" .* spreadsheet dates.*$/);
});

test('every column of a wide file is checked in every row', async () => {
  const row = (last) => `${'1,'.repeat(249)}${last}\n`;
  const header = Array.from({ length: 250 }, (_, index) => `n${index}`);
  const { types } = await read(`${header}\n${row(1).repeat(100)}${row(1.5)}`);
  expect(types.slice(-2)).toEqual(['bigint', 'decimal(18,1)']);
});

test('null_values replaces the usual placeholders, in every column', async () => {
  const { rows } = await read('a,b,c\n1,?,NA\n?,x,2\n', { null_values: ['?'] });
  expect(rows).toEqual([
    ['1', null, 'NA'],
    [null, 'x', '2'],
  ]);
});

test('types may ask for a number where zeros lead, and must name a column', async () => {
  expect((await column(['007'], { types: { V: 'int' } })).values).toEqual(['7']);
  await expect(read('amount\n1\n', { types: { amout: 'int' } })).rejects.toMatchObject(
    failure('invalid_argument', '"amout"', 'Did you mean "amount"?'),
  );
});

test('no number loses a digit, wherever it stands', async () => {
  const number = fc.oneof(
    fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?$/),
    fc.stringMatching(/^[1-9]\.\d{1,18}e-?\d{1,2}$/),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  );
  const exactly = (text) => {
    const [, whole, fraction = '', exponent = '0'] = /^(-?\d*)(?:\.(\d+))?(?:e(.+))?$/.exec(text);
    return BigInt(whole + fraction) * 10n ** BigInt(400 + Number(exponent) - fraction.length);
  };
  await fc.assert(
    fc.asyncProperty(fc.array(number, { minLength: 2, maxLength: 4 }), async (cells) => {
      const { values } = await column(late(cells));
      expect(values.slice(-cells.length).map(exactly)).toEqual(cells.map(exactly));
    }),
    { seed: 7, numRuns: 60 },
  );
});
