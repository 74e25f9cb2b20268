import { readFileSync } from 'node:fs';
import { utils, write } from '@e965/xlsx';
import { expect, test } from 'vitest';
import { zipOf } from '../support/xlsx.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
/** One workbook, which LibreOffice saved in each format. */
const kinds = (extension) => readFileSync(new URL(`../fixtures/formats/kinds.${extension}`, import.meta.url));

test.each(['xlsx', 'xls', 'ods'])('every kind of cell is read alike from .%s', async (extension) => {
  const { names, rows, warnings } = await read(kinds(extension));
  expect([names, ...rows].map((row) => row.join('|'))).toEqual([
    'name|day|at|clock|took|zip|share|ok|sum|label|left|right',
    'Zoë   売上\ntwo|2025-01-30|2025-01-31 10:00:00.25|10:30:00|30:00:00|00501|0.120|true||501x|7.0|7',
    '00123|2025-01-31|2025-01-31 00:00:00|11:30:00|31:00:00|00502|0.121|false|0.3|502x|1.5|',
    'c|2025-01-30|2025-01-31 23:59:59|12:30:00|32:00:00|00503|0.122|true|6.0|503x|-2.0|1000000000000000',
  ]);
  for (const said of [/Old \(hidden\)/, /error.*\(I2\)/, /Hidden rows.*\(row 3\)/, /Merged.*\(K3:L3\)/]) {
    expect(warnings).toMatch(said);
  }
  expect((await read(kinds(extension), { sheet: 'Größen' })).values).toEqual(['3', '3']);
});

test('Excel 95 has its code page, built-in formats and the 1904 system', async () => {
  const book = utils.book_new(
    utils.aoa_to_sheet([
      ['d_a', 'n'],
      [{ t: 'n', v: 44226, z: 'm/d/yy' }, 1],
    ]),
    'Data',
  );
  book.Workbook = { WBProps: { date1904: true } };
  const bytes = write(book, { type: 'buffer', bookType: 'biff5' });
  bytes.write('d\x80a', bytes.indexOf('d_a'), 'latin1');
  expect(await read(bytes)).toMatchObject({ names: ['d€a', 'n'], values: ['2025-01-31'] });
});

function ods(rows, { body = 'spreadsheet', manifest = '' } = {}) {
  return zipOf({
    'META-INF/manifest.xml': `<manifest>${manifest}</manifest>`,
    'content.xml': `<document-content><body><${body}><table>${rows}</table></${body}></body></document-content>`,
  });
}
const row = (cells, count = 1) => `<table-row table:number-rows-repeated="${count}">${cells}</table-row>`;
const cell = (text, count = 1) => `<table-cell table:number-columns-repeated="${count}"><p>${text}</p></table-cell>`;

test('empty cells and rows of .ods may repeat without end, and a formula needs a result', async () => {
  const margin = cell('', 1e12);
  const rows = row(cell('a') + cell('b') + margin) + row(`${cell('1')}<table-cell table:formula="of:=1"/>`);
  expect(await read(await ods(rows + row(margin, 1e12)))).toMatchObject({
    rows: [['1', null]],
    warnings: expect.stringMatching(/no saved result.*B2/),
  });
});

function patchedXls(change) {
  const bytes = kinds('xls');
  change(bytes);
  return bytes;
}
const CUT_OFF_STRINGS = Buffer.from('fc00', 'hex');
const FIRST_RECORD = Buffer.from('0908100000060500', 'hex');

test.each([
  ['limit_exceeded', 'rows', () => ods(row(cell('x'), 2e6))],
  ['limit_exceeded', 'columns', () => ods(row(cell('x', 1e9)))],
  ['limit_exceeded', 'expands', () => ods(row(cell('x', 1000), 1e6))],
  ['limit_exceeded', '8 MiB', () => ods(row(cell('<s text:c="999999999"/>')))],
  ['bad_data', 'not a count', () => ods(row(cell('x'), -1))],
  ['bad_data', 'encrypted', () => ods('', { manifest: '<encryption-data/>' })],
  ['bad_data', 'other than a spreadsheet', () => ods('', { body: 'text' })],
  ['bad_data', 'cut short', () => kinds('xls').subarray(0, 5000)],
  [
    'bad_data',
    'damaged',
    () => patchedXls((bytes) => CUT_OFF_STRINGS.copy(bytes, bytes.indexOf('1d000f00', 0, 'hex'))),
  ],
  ['bad_data', 'loop', () => patchedXls((bytes) => bytes.fill(0, 512, 1024))],
  ['bad_data', 'encrypted', () => patchedXls((bytes) => bytes.writeUInt16LE(0x2f, bytes.indexOf(FIRST_RECORD) + 20))],
  [
    'bad_data',
    'other than a workbook',
    () => patchedXls((bytes) => bytes.write('X', bytes.lastIndexOf('W\0o\0r\0k\0b'))),
  ],
])('%s: %s', async (code, message, make) => {
  await expect(read(await make())).rejects.toMatchObject(failure(code, message));
});
