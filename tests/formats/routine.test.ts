import { expect, test } from 'vitest';
import { workbookOf } from '../support/xlsx.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const next = async (first, second, firstOptions = {}, options = {}) =>
  read(second, { after: await read(first, firstOptions), ...options });
const table = (value) => [
  ['n', 'k'],
  [value, 'x'],
];

test.each([
  ['the date order that it was told', 'd\n01/02/2025\n', { date_order: 'mdy' }, 'd\n03/04/2025\n', '2025-03-04'],
  ['the date order that it showed', 'd\n13/02/2025\n', {}, 'd\n03/04/2025\n', '2025-04-03'],
  ['the year first', 'd\n25/02/13\n', { date_order: 'ymd' }, 'd\n25/03/14\n', '2025-03-14'],
  ['its century', 'd\n13/02/49\n', { first_year: 1930 }, 'd\n14/02/50\n', '1950-02-14'],
  ['its decimal comma', 'n;k\n1,5;x\n', {}, 'n;k\n1.234;x\n', '1234.0'],
  ['no decimal comma, in a file of another kind', 'n;k\n1,5;x\n', {}, 'n,k\n1.234,x\n', '1.234'],
  ['its delimiter', 'n~k\n1~x\n', { delimiter: '~' }, 'n~k\n2~y\n', '2'],
  [
    'its encoding',
    Buffer.from('a\n\xc4\n', 'latin1'),
    { encoding: 'windows-1251' },
    Buffer.from('a\n\xe0\n', 'latin1'),
    'а',
  ],
  ['UTF-8 where the file is that', Buffer.from('a\n\xc4\n', 'latin1'), { encoding: 'windows-1251' }, 'a\né\n', 'é'],
  ['its words for null', 'n,k\n?,x\n1,y\n', { null_values: ['?'] }, 'n,k\n?,z\n', null],
  ['the lines above its header', 'x,y\nk,j\na,b\n', { skip_lines: 1 }, 'v,w\nk,j\nc,d\n', 'c'],
  ['no lines above, where it has none', 'x,y\nk,j\na,b\n', { skip_lines: 1 }, 'k,j\nc,d\n', 'c'],
  ['its renames', 'Amt,k\n1,x\n', { rename: { amt: 'amount' } }, 'Amt,k\n2,y\n', '2'],
  ['every row, though its last was dropped', 'n\n1\n2\n', { skip_footer: 1 }, 'n\n3\n', '3'],
])("the next file is read with the last one's %s", async (_, first, options, second, value) => {
  expect((await next(first, second, options)).values).toEqual([value]);
});

test('what a file shows comes before what is remembered, and what it does not show is not forgotten', async () => {
  const first = await read('d\n13/02/2025\n');
  expect(await read('d\n02/14/2025\n', { after: first })).toMatchObject({
    values: ['2025-02-14'],
    warnings: expect.stringContaining('unlike'),
  });
  const second = await read('d\n2025-03-01\n', { after: first });
  expect((await read('d\n01/04/2025\n', { after: second })).values).toEqual(['2025-04-01']);
});

test("next month's workbook is read from the same sheet", async () => {
  const march = await workbookOf({ Summary: table(100), 売上: table(1) });
  const april = await next(march, await workbookOf({ Summary: table(200), Notes: table(0), 売上: table(2) }), {
    sheet: '売上',
  });
  expect(april).toMatchObject({ values: ['2'], warnings: expect.stringContaining('"売上" was read, as in') });
  const renamed = await workbookOf({ Summary: table(200), April: table(2) });
  await expect(next(march, renamed, { sheet: '売上' })).rejects.toMatchObject(
    failure('bad_data', '売上', 'options.sheet'),
  );
  expect((await next(march, renamed, { sheet: 2 })).values).toEqual(['2']);
});

test("a CSV file's decimal comma does not touch a workbook's numbers", async () => {
  expect((await next('n,k\n"1,5",x\n', await workbookOf({ Data: table(1.234) }))).values).toEqual(['1.234']);
});

test('the very same file is refused, but not another sheet of it', async () => {
  const book = await workbookOf({ A: table(1), B: table(2) });
  await expect(next(book, book)).rejects.toMatchObject(failure('already_exists', 'this very file', 'options.again'));
  expect((await next(book, book, {}, { again: true })).values).toEqual(['1']);
  expect((await next(book, book, {}, { sheet: 'B' })).values).toEqual(['2']);
  expect((await next('n\n1\n', 'n\n1\n', { format: 'csv' }, { format: 'csv' })).values).toEqual(['1']);
});

test('a renamed header is refused with the likely rename, which then gives the column its type', async () => {
  const [first, second] = ['zip,amount,memo\nAB1,1.50,x\n', 'Postcode,Amount EUR,memo\n123,2,y\n'];
  const rename = { Postcode: 'zip', 'Amount EUR': 'amount' };
  await expect(next(first, second)).rejects.toMatchObject(
    failure('bad_data', 'lacks "zip", "amount"', JSON.stringify(rename)),
  );
  expect(await next(first, second, {}, { rename })).toMatchObject({
    names: ['zip', 'amount', 'memo'],
    types: ['varchar', 'decimal(18,2)', 'varchar'],
  });
  await expect(next(first, '[{"x": 1}]')).rejects.toMatchObject(
    failure('bad_data', 'shares no column', 'options.rename'),
  );
});

test('lacking columns are named, and a header that maps to itself is new', async () => {
  expect((await next('a,b\n1,2\n', 'a\n3\n')).warnings).toContain('lacks "b"');
  expect((await next('a,b\n1,2\n', 'a,c\n3,4\n', {}, { rename: { c: 'c' } })).names).toEqual(['a', 'c']);
  expect((await next('a,b\n1,2\n', 'a,b,c\n3,4,5\n')).warnings).toBe('');
  await expect(read('a,b\n1,2\n', { rename: { x: 'y' } })).rejects.toMatchObject(
    failure('invalid_argument', 'no such header'),
  );
  await expect(read('a,b\n1,2\n', { rename: { a: 'B' } })).rejects.toMatchObject(failure('invalid_argument', 'twice'));
});

test('a column keeps its unit from file to file', async () => {
  const file = (cell) => `n,k\n${cell},x\n`;
  await expect(next(file('$5.00'), file('€6.00'))).rejects.toMatchObject(
    failure('bad_data', 'in €, but an earlier file had them in $', 'types'),
  );
  await expect(next(file('5%'), file('6'))).rejects.toMatchObject(failure('bad_data', 'in %'));
  expect((await next(file('5%'), file('0.06'))).values).toEqual(['0.06']);
  expect((await next(file('€5'), file('6 EUR'))).values).toEqual(['6']);
  expect((await next(file('$5'), file('€6'), {}, { types: { n: 'bigint' } })).values).toEqual(['6']);
});

test('a footer that was dropped once is known by its label', async () => {
  expect((await next('k,n\na,1\nNet,9\n', 'k,n\nb,2\nc,3\nNet,8\n', { skip_footer: 1 })).values).toEqual(['b', 'c']);
});
