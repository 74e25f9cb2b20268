import { expect, test } from 'vitest';
import { workbookOf } from '../support/xlsx.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const column = (cells, options = {}, name = 'v') =>
  read(`${name};k\n${cells.map((cell) => `${cell};x\n`).join('')}`, options);

test.each([
  [
    ['9,5 %', '-120%', '(0,25%)', '0', 'n/a'],
    ['0.0950', '-1.2000', '-0.0025', '0.0000', null],
  ],
  [
    ['%12', '.5%', '1,200.5%'],
    ['0.120', '0.005', '12.005'],
  ],
  [
    ['EUR 1.200,50', '45,10- EUR', '-3 EUR'],
    ['1200.50', '-45.10', '-3.00'],
  ],
  [
    ['-R$ 3,10', 'R$ -1,00', '2,00'],
    ['-3.10', '-1.00', '2.00'],
  ],
  [
    ['$+1200.00', ' $ -   ', ' $   (5.25)', '-'],
    ['1200.00', '0.00', '-5.25', null],
  ],
  [
    ['12,50 €', '- €'],
    ['12.50', '0.00'],
  ],
  [
    ['Rs. 100', 'Rs. 1,00,000.50'],
    ['100.00', '100000.50'],
  ],
  [
    ['12 zł', '1 200 zł'],
    ['12', '1200'],
  ],
  [
    ['1e3', '5'],
    ['1000.0', '5.0'],
  ],
  [
    ['2E3', '1.5'],
    ['2000.0', '1.5'],
  ],
  [
    ['1.9', '2.10', '3.25'],
    ['1.90', '2.10', '3.25'],
  ],
])('%j are numbers', async (cells, values) => {
  expect((await column(cells)).values).toEqual(values);
});

test.each([
  [['5 EUR', '6 USD'], 'mixes units'],
  [['12%', '7'], 'mixes units'],
  [['TOP 10', 'TOP 40'], ''],
  [['USD100', 'USD200'], ''],
  [['1E5', '2E3'], 'types'],
  [['12e45', '100'], 'types'],
  [['3.9', '3.10', '3.12'], 'types'],
  [['2.1', '4.2', '2.10'], 'types'],
])('%j stay as they are written', async (cells, warning) => {
  expect(await column(cells)).toMatchObject({
    types: ['varchar', 'varchar'],
    values: cells,
    warnings: expect.stringContaining(warning),
  });
});

test("a column's name tells codes from amounts, and spellings that merge are named", async () => {
  expect((await column(['250.2', '250.20', '401.01'], {}, 'icdCode')).types[0]).toBe('varchar');
  expect((await column(['1.9', '1.10', '1.1'], {}, 'price')).types[0]).toBe('decimal(18,2)');
  expect(await column(['1.5', '1.50'])).toMatchObject({
    values: ['1.50', '1.50'],
    warnings: expect.stringContaining('1.5 and 1.50'),
  });
});

test('a code is found in any row, and in the text cells of a workbook', async () => {
  const many = (cell) => Array(600).fill(cell);
  expect((await column([...many('7'), '1E5'])).types[0]).toBe('varchar');
  expect((await column([...many('1.9'), ...many('1.11'), '1.10'])).types[0]).toBe('varchar');
  expect((await column([...many('5%'), '7'])).types[0]).toBe('varchar');
  const book = await workbookOf({
    Data: [
      ['a', 'b'],
      ['1.1', '310442'],
      ['1.10', '52E104'],
    ],
  });
  expect((await read(book)).rows[1]).toEqual(['1.10', '52E104']);
});

test('a code does not go into a column of whole numbers, unless its type is demanded', async () => {
  await expect(
    column([...Array(600).fill('7'), '1E5'], { existing: { v: 'bigint', k: 'text' } }),
  ).rejects.toMatchObject(failure('bad_data', 'Line 602'));
  expect((await column(['1E5'], { types: { v: 'bigint' } })).values).toEqual(['100000']);
});

test('two-digit years count from first_year, and births lie in the past', async () => {
  expect((await column(['13/01/29', '13/01/30', '13/01/2031'], { first_year: 1930 })).values).toEqual([
    '2029-01-13',
    '1930-01-13',
    '2031-01-13',
  ]);
  expect((await column(['13/01/61'])).warnings).toContain('1969 to 2068 (options.first_year)');
  expect((await column(['13/01/61'], {}, 'Geburtsdatum')).values).toEqual(['1961-01-13']);
  expect((await column([...Array(600).fill('13/01/00'), '29/02/00'], { first_year: 1900 })).types[0]).toBe('varchar');
});

test('an escaped formula loses its apostrophe, unless the column has bare ones too', async () => {
  expect(await read("'=a,b\n'+14155550100,'=x\n''@x,=y\n'tis,z\n")).toMatchObject({
    names: ['=a', 'b'],
    rows: [
      ['+14155550100', "'=x"],
      ["'@x", '=y'],
      ["'tis", 'z'],
    ],
  });
  expect((await read("a\n'+1\n", { escape_formulas: false })).values).toEqual(["'+1"]);
});

test('a table of many columns is checked as closely as one of few', async () => {
  const row = (cell) => `${Array.from({ length: 90 }, (_, index) => cell(index)).join(',')}\n`;
  const usual = row((index) => ['1', '2025-01-31', '1.5'][index % 3]);
  const odd = row((index) => ({ 3: '2.25', 4: 'soon', 89: '1.10' })[index] ?? '');
  const { types, rows } = await read(row((index) => `c${index}`) + usual.repeat(300) + row(() => '') + odd);
  expect([...types.slice(0, 6), types[89]]).toEqual([
    'bigint',
    'date',
    'decimal(18,1)',
    'decimal(18,2)',
    'varchar',
    'decimal(18,1)',
    'decimal(18,2)',
  ]);
  expect(rows.length).toBe(301);
});

test("one column's decimal comma holds for the others under any delimiter", async () => {
  expect((await read('n,price\n1.234,"12,50"\n')).values).toEqual(['1234']);
});

test('padded dates with dots and a short year are dates, and the warning for others names the option', async () => {
  expect((await column(['13.01.25', '31.10.25'])).values).toEqual(['2025-01-13', '2025-10-31']);
  expect(await column(['13-01-25'])).toMatchObject({
    values: ['13-01-25'],
    warnings: expect.stringContaining('date_order'),
  });
});
