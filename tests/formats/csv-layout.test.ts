import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const CLEAN = 'name,amount,day\nZoë €,1234.50,2025-01-31\nBo,7.25,2025-02-01\n';

test.each([
  ['a BOM', `\uFEFF${CLEAN}`, ''],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n'), ''],
  ['CR', CLEAN.replaceAll('\n', '\r'), ''],
  ['mixed line ends', CLEAN.replace('31\n', '31\r\n'), ''],
  ['tabs', CLEAN.replaceAll(',', '\t'), ''],
  ['gzip', gzipSync(CLEAN), ''],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), 'UTF-16LE'],
  ['Windows-1252', Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'), 'windows-1252'],
  ['German conventions', 'name;amount;day\nZoë €;1.234,50;31.01.2025\nBo;7,25;01.02.2025\n', '1.234,50'],
  ['a sep line', `sep=|\n${CLEAN.replaceAll(',', '|')}`, '"|"'],
  ['a title', `Sales "Q1"\n\n${CLEAN}`, 'starts at line 3'],
  ['padded export details', `Sales,,\nExported,2025-03-01,\n,,\n${CLEAN}`, 'starts at line 4'],
  ['blank rows', `${CLEAN.replace('Bo', '\n,,\nBo')},,\n`, 'Blank rows'],
  ['a line of spaces', CLEAN.replace('Bo', '  \nBo'), 'Blank rows'],
  ['spaces after delimiters', CLEAN.replaceAll(',', ', '), 'space after'],
  ['trailing delimiters', CLEAN.replaceAll('\n', ',\n'), 'Empty columns'],
  ['a trailing delimiter in the header', CLEAN.replace('\n', ',\n'), 'Empty columns'],
  ['a code fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`, 'fence'],
])('a file with %s reads like the clean one', async (_, content, warning) => {
  expect(await read(content)).toMatchObject({
    names: ['name', 'amount', 'day'],
    types: ['varchar', 'decimal(18,2)', 'date'],
    rows: [
      ['Zoë €', '1234.50', '2025-01-31'],
      ['Bo', '7.25', '2025-02-01'],
    ],
    warnings: warning ? expect.stringContaining(warning) : '',
  });
});

test('a quoted empty string is text, and nothing is null', async () => {
  expect((await read('a,b\n1,""\n2,\n3, x \n')).rows.map(([, b]) => b)).toEqual(['', null, ' x ']);
});

test('a lone carriage return among CRLFs costs no character', async () => {
  expect((await read('a,b\r\nx,1\r y,2\r\n')).values).toEqual(['x', ' y']);
});

test('repeated and empty names are told apart', async () => {
  const { names, warnings } = await read('ID,id,,x \n1,2,3,4\n');
  expect(names).toEqual(['ID', 'id_2', 'column_3', 'x']);
  expect(warnings).toContain('renamed');
});

test('a header alone gives columns of no type yet', async () => {
  expect(await read('a,b')).toMatchObject({ names: ['a', 'b'], types: ['unknown', 'unknown'], rows: [] });
  await expect(read('\n\n')).rejects.toMatchObject(failure('bad_data', 'empty'));
});

test('a first row of data is kept, and years are names', async () => {
  expect(await read('1,x\n2,y\n')).toMatchObject({ names: ['column_1', 'column_2'], values: ['1', '2'] });
  expect((await read('1,x\n', { existing: { id: 'int', name: 'text' } })).names).toEqual(['id', 'name']);
  expect((await read('a,b\nc,d\n', { header: false })).values).toEqual(['a', 'c']);
  expect((await read('1,2\n3,4\n', { header: true })).names).toEqual(['1', '2']);
  expect((await read('country,2019,2020\nNA,5,6\n')).names).toEqual(['country', '2019', '2020']);
  expect((await read('Ann,2019\nBo,2020\n')).values).toEqual(['Ann', 'Bo']);
});

test('a single column keeps its nulls and its punctuation', async () => {
  expect((await read('n\n1\n\n2\n\n\n')).values).toEqual(['1', null, '2']);
  expect((await read('n\r\n1\r\n\r\n2\r\n')).values).toEqual(['1', null, '2']);
  expect((await read('tags\na|b|c\nd;e\n"f, g"\n')).values).toEqual(['a|b|c', 'd;e', 'f, g']);
  expect((await read('price\n1,5\n2,25\n')).values).toEqual(['1.50', '2.25']);
});

test('a stray quote in a tab-separated file is text', async () => {
  expect((await read('a\tb\n"Weird" Al\t1\n5" nail\t2\n')).values).toEqual(['"Weird" Al', '5" nail']);
});

test.each([
  ['a,b\n"x\r\ny",1\n\n2\n', 'Line 5 has 1 value'],
  ['a,b\n1,2,3\n4,5,6\n', 'Line 2 has 3 values'],
  ['a,b\nx,y,z\nx,y,z\n', 'Line 2 has 3 values'],
  ['a,b\n1,2\n3,"open\n5,6\n', 'Line 3 has a quoted value'],
  ['a,b\n1,2\n3,"open', 'Line 3 has a quoted value'],
  ['a,b\n1,"x"y\n', 'Line 2 has a quoted value'],
  [`a,b\n${'1,2\n'.repeat(30_000)}3`, 'Line 30002 has 1 value'],
])('bad row %# names its line', async (content, message) => {
  await expect(read(content)).rejects.toMatchObject(failure('bad_data', message, 'bad_rows'));
});

test('rows that are left out on request are named', async () => {
  const skipped = await read('a,b\n1,2\n3\n4,5\n', { bad_rows: 'skip' });
  expect(skipped).toMatchObject({ values: ['1', '4'], warnings: 'Bad rows skipped: 1 (line 3).' });
  const totalled = 'item,n\nx,1\ny,2\nTotal,4\n\n';
  expect(await read(totalled)).toMatchObject({
    values: ['x', 'y', 'Total'],
    warnings: expect.stringContaining('skip_footer'),
  });
  expect(await read(totalled, { skip_footer: 1 })).toMatchObject({
    values: ['x', 'y'],
    warnings: 'options.skip_footer left out 1 row(s): line 4, "Total 4".',
  });
  expect(await read('a,b\nc,d\ne,f\n', { skip_lines: 1 })).toMatchObject({
    names: ['c', 'd'],
    warnings: 'options.skip_lines left out 1 line(s): "a,b".',
  });
});

test('the encoding can be named, and a late byte decides it', async () => {
  const cyrillic = Buffer.from('a\n\xc4\xe0\n', 'latin1');
  expect((await read(cyrillic, { encoding: 'windows-1251' })).values).toEqual(['Да']);
  await expect(read(cyrillic, { encoding: 'utf-8' })).rejects.toMatchObject(failure('bad_data', 'Line 2'));
  await expect(read(cyrillic, { encoding: 'runes' })).rejects.toMatchObject(failure('invalid_argument', 'runes'));
  const long = Buffer.from(`a\n${`${'x'.repeat(999)}\n`.repeat(1100)}é\n`, 'latin1');
  expect((await read(long)).values.at(-1)).toBe('é');
});

test('a large cell loads, and the limits are kept', async () => {
  const cell = 'é'.repeat(2 ** 20);
  expect((await read(`a,b\n${cell},1\n`)).values[0] === cell).toBe(true);
  await expect(read(`a,b\n1,2\n${cell.repeat(5)},1\n`)).rejects.toMatchObject(failure('limit_exceeded', 'line 3'));
  await expect(read(`${'a,'.repeat(2000)}a\n`)).rejects.toMatchObject(failure('limit_exceeded', '2000 columns'));
});

test('any text survives any line end and delimiter', async () => {
  const cell = fc.option(fc.string({ unit: fc.constantFrom(...'x ,;\t"\'\\#\n\r😀'), maxLength: 6 }));
  const ends = fc.array(fc.constantFrom('\n', '\r\n', '\r'), { minLength: 1, maxLength: 2 });
  const table = fc.array(fc.tuple(cell, fc.constant('key'), cell), { minLength: 1, maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(table, fc.constantFrom(',', ';', '\t'), ends, async (rows, delimiter, lineEnds) => {
      const needsQuotes = (text) => text === '' || /["\r\n]/.test(text) || text.includes(delimiter);
      const spell = (text) => (text !== null && needsQuotes(text) ? `"${text.replaceAll('"', '""')}"` : (text ?? ''));
      const lines = [['a', 'b', 'c'], ...rows].map(
        (row, index) => row.map(spell).join(delimiter) + lineEnds[index % lineEnds.length],
      );
      expect((await read(lines.join(''), { escape_formulas: false })).rows).toEqual(rows);
    }),
    { seed: 11, numRuns: 80 },
  );
});
