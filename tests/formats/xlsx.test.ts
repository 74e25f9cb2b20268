import { expect, test } from 'vitest';
import { styled, workbookOf, zipOf } from '../support/xlsx.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const sheet = async (rows, options = {}, book = {}) => read(await workbookOf({ Data: rows }, book), options);
const column = (cells, options?, book?) => sheet([['v', 'k'], ...cells.map((cell) => [cell, 'x'])], options, book);

test.each([
  ['date', [styled('date', 45688), styled('custom', 59), '31 Jan 2025'], ['2025-01-31', '1900-02-28', '2025-01-31']],
  [
    'timestamp',
    [styled('timestamp', 45688.4166666667), styled('date', 45688)],
    ['2025-01-31 10:00:00', '2025-01-31 00:00:00'],
  ],
  ['time', [styled('time', 0.5), styled('elapsed', 0.25)], ['12:00:00', '06:00:00']],
  ['varchar', [styled('elapsed', 1.5)], ['36:00:00']],
  ['decimal(18,1)', [styled('days', 1.5), 'N/A', '2'], ['1.5', null, '2.0']],
  ['boolean', [true, false], ['true', 'false']],
  ['varchar', ['00501', styled('zip', 501), 'a_x000D_b_x005F_x0041_'], ['00501', '00501', 'a\rb_x0041_']],
  ['decimal(38,0)', [1, '12345678901234567890'], ['1', '12345678901234567890']],
  ['double', [1 / 3, 0.5], ['0.3333333333333333', '0.5']],
  ['decimal(18,3)', [1.234, '1,5'], ['1.234', '1.500']],
])('%s cells: %j', async (type, cells, values) => {
  expect(await column(cells)).toMatchObject({ types: [type, 'varchar'], values });
});

test('the 1904 date system is honoured', async () => {
  expect((await column([styled('date', 44226)], {}, { from1904: true })).values).toEqual(['2025-01-31']);
});

test('decimal_separator is about text, and leaves real numbers alone', async () => {
  expect((await column([1.234, '1.234'], { decimal_separator: ',' })).values).toEqual(['1.234', '1234.000']);
});

test('errors, formulas and binary noise are reported', async () => {
  const cells = [
    '<c r="A2" t="e"><f>1/0</f><v>#DIV/0!</v></c>',
    '<c r="A3"><f>1+1</f></c>',
    '<c><f>1+1</f><v>2</v></c>',
  ];
  const { values, warnings } = await column([...cells.map((xml) => ({ xml })), 0.1 + 0.2]);
  expect(values).toEqual([null, null, '2.0', '0.3']);
  expect(warnings).toMatch(/error.*A2.*\n.*no saved result.*A3.*\n.*binary noise/);
});

test('an inline string is not joined to its <v>', async () => {
  const cells = ['<v>12</v><is><t>12</t></is>', '<is><t>7</t></is><v>0</v>', '<v>5</v>'];
  expect((await column(cells.map((inner) => ({ xml: `<c t="inlineStr">${inner}</c>` })))).values).toEqual([
    '12',
    '7',
    '5',
  ]);
});

test.each([
  ['<c t="str"><f>A1</f></c>', true],
  ['<c t="inlineStr"><f>A1</f></c>', true],
  ['<c t="n"><f>A1</f><v/></c>', true],
  ['<c t="b"><f t="shared" si="0"/></c>', true],
  ['<c t="str"><f>""</f><v></v></c>', false],
])('%s has no saved result: %s', async (xml, expected) => {
  const { values, warnings } = await column([1, { xml }]);
  expect([values, warnings.includes('no saved result')]).toEqual([['1', null], expected]);
});

test('formulas that are all 0 in a workbook that awaits computing have no result', async () => {
  const results = (...values) => [9, ...values.map((value) => ({ xml: `<c><f>A1</f><v>${value}</v></c>` }))];
  expect(await column(results(0, 0), {}, { awaitsComputing: true })).toMatchObject({
    values: ['9', null, null],
    warnings: expect.stringMatching(/no saved result.*1 more/),
  });
  expect((await column(results(0, 2), {}, { awaitsComputing: true })).values).toEqual(['9', '0', '2']);
  expect((await column(results(0, 0))).values).toEqual(['9', '0', '0']);
});

test('a shared string is all its runs, without its pronunciation', async () => {
  const strings = '<si><r><t>a &amp; </t></r><r><t>b\u2028</t></r><rPh><t>no</t></rPh></si>';
  expect((await column([{ xml: '<c t="s"><v>0</v></c>' }], {}, { strings })).values).toEqual(['a & b\u2028']);
});

test('titles, margins, blank rows, repeated names and totals are treated as in CSV', async () => {
  const rows = [['Report'], [], ['id', 'n', 'n'], ['a', 1, 2], [], ['b', 3], ['Total', 4, 2]];
  const result = await sheet(rows.map((cells) => [null, ...cells]));
  expect(result).toMatchObject({ names: ['id', 'n', 'n_2'], values: ['a', 'b'] });
  expect(result.warnings).toMatch(/Report.*totals.*renamed/s);
  expect((await sheet(rows, { skip_lines: 2, skip_footer: 1 })).values).toEqual(['a', 'b']);
});

test('a value that does not fit is named by its row in the sheet', async () => {
  const rows = [['note', 'n'], ['a\nb\nc', 1], [], ['d', 'many']];
  await expect(sheet(rows, { types: { n: 'bigint' } })).rejects.toMatchObject(failure('bad_data', 'Row 4, column "n"'));
});

test('the first visible sheet with data is read, unless another is named', async () => {
  const book = await workbookOf(
    { Old: [['a'], [1]], Empty: [], Sales: [['a'], [2]], Costs: [['a'], [3]] },
    { hidden: ['Old'] },
  );
  expect(await read(book)).toMatchObject({
    values: ['2'],
    warnings: expect.stringMatching(/"Sales".*Old.*Empty.*Costs/),
  });
  expect(await read(book, { sheet: 'costs' })).toMatchObject({ values: ['3'], warnings: '' });
  expect((await read(book, { sheet: 1 })).values).toEqual(['1']);
  await expect(read(book, { sheet: 'Cost' })).rejects.toMatchObject(failure('invalid_argument', 'no sheet', 'Costs'));
  await expect(read(book, { sheet: 2 })).rejects.toMatchObject(failure('bad_data', 'is empty'));
});

test('a cover note is passed over', async () => {
  expect(
    (
      await read(
        await workbookOf({
          About: [['Export'], ['Today']],
          Data: [
            ['a', 'b'],
            [1, 2],
          ],
        }),
      )
    ).values,
  ).toEqual(['1']);
});

const compound = (text) => Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(text, 'utf16le')]);

async function claimingFourGigabytes() {
  const book = await workbookOf({ Data: [['a']] });
  book.writeUInt32LE(4e9, book.lastIndexOf('PK\x01\x02') + 24);
  return book;
}

test.each([
  ['bad_data', '.xls)', () => compound('Workbook')],
  ['bad_data', 'encrypted', () => compound('EncryptedPackage')],
  ['bad_data', '.xlsb', () => zipOf({ 'xl/workbook.bin': '' })],
  ['bad_data', 'cut short', async () => (await workbookOf({ Data: [['a']] })).subarray(0, -30)],
  ['bad_data', 'damaged', () => workbookOf({ Data: [[{ xml: '<c>' }]] })],
  ['limit_exceeded', 'expands', claimingFourGigabytes],
  ['limit_exceeded', 'columns', () => workbookOf({ Data: [['a', { xml: '<c r="XFD1"><v>1</v></c>' }]] })],
  ['limit_exceeded', '8 MiB', () => workbookOf({ Data: [['a'], ['x'.repeat(9 * 2 ** 20)]] })],
  ['limit_exceeded', 'nests', () => workbookOf({ Data: [[{ xml: '<a>'.repeat(40) }]] })],
])('%s: %s', async (code, message, make) => {
  await expect(read(await make())).rejects.toMatchObject(failure(code, message));
});
