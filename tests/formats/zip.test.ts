import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { workbookOf, zipOf } from '../support/xlsx.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const zip = async (parts, options = {}) => read(await zipOf(parts), options);
const csv = (n) => `n,item\n${n},bolt\n`;

test('one table is read, whatever lies beside it', async () => {
  const beside = ['__MACOSX/out/._sales.csv', '.DS_Store', 'README.txt', 'LICENSE', 'guide.pdf', 'datapackage.json'];
  expect(
    await zip({ ...Object.fromEntries(beside.map((name) => [name, 'x'])), 'out/sales.csv': csv(1) }),
  ).toMatchObject({
    values: ['1'],
    conventions: { path: 'out/sales.csv' },
    warnings: expect.stringMatching(/^"out\/sales.csv" was read.*others are "README.txt"/),
  });
});

test('any format may be inside', async () => {
  expect((await zip({ 'a.xlsx': await workbookOf({ Data: [['n'], [1]] }) })).values).toEqual(['1']);
  expect((await zip({ 'a.csv.gz': gzipSync(csv(1)) })).values).toEqual(['1']);
  expect((await zip({ 'export.001': csv(1) })).values).toEqual(['1']);
});

test('several tables need a path, which is then remembered', async () => {
  const parts = { 'out/sales.csv': csv(1), 'out/notes.csv': csv(2) };
  await expect(zip(parts)).rejects.toMatchObject(
    failure('bad_data', '"out/sales.csv", "out/notes.csv"', 'options.path'),
  );
  await expect(zip(parts, { path: 'sale.csv' })).rejects.toMatchObject(
    failure('invalid_argument', 'sale.csv', 'out/sales.csv'),
  );
  expect(await zip(parts, { path: 'Notes.csv' })).toMatchObject({
    values: ['2'],
    conventions: { path: 'out/notes.csv' },
  });
  expect((await zip(parts, { remembered: { path: 'out/notes.csv' } })).values).toEqual(['2']);
  expect((await zip({ 'may.csv': csv(5) }, { remembered: { path: 'april.csv' } })).values).toEqual(['5']);
  await expect(zip(parts, { remembered: { path: 'april.csv' } })).rejects.toMatchObject(failure('bad_data', 'several'));
});

test('two tables of one zip are two files, and each is appended once', async () => {
  const bytes = await zipOf({ 'a.csv': csv(1), 'b.json': '{"x":[{"item":"a"}],"y":[{"item":"b"}]}' });
  const after = await read(bytes, { path: 'b.json/x' });
  expect((await read(bytes, { after, path: 'b.json/y' })).values).toEqual(['b']);
  await expect(read(bytes, { after })).rejects.toMatchObject({ code: 'already_exists' });
});

test('a path goes on into a JSON file', async () => {
  const parts = { 'a.json': '{"x":[{"n":1},{"n":2}],"y":[{"n":3}]}' };
  const expected = { values: ['3'], conventions: { path: 'a.json/y' } };
  for (const options of [{ path: 'y' }, { path: 'a.json/y' }, { remembered: { path: 'a.json/y' } }]) {
    expect(await zip(parts, options)).toMatchObject(expected);
  }
});

/** A zip file with one field of its entry in the central directory changed. */
async function patched(offset, value) {
  const bytes = await zipOf({ 'a.csv': csv(1) });
  bytes.writeUInt16LE(value, bytes.lastIndexOf('PK\x01\x02') + offset);
  return bytes;
}

test.each([
  ['bad_data', '"a.csv" in the zip file is encrypted', () => patched(8, 1)],
  ['bad_data', 'method 12', () => patched(10, 12)],
  ['bad_data', 'checksum', () => patched(16, 0)],
  ['limit_exceeded', 'expands', () => patched(26, 0xf000)],
  ['bad_data', 'no files', () => zipOf({})],
  ['bad_data', 'PDF', () => zipOf({ 'a.pdf': '%PDF-1.7\n' })],
  ['bad_data', 'inside a zip', async () => zipOf({ 'a.gz': gzipSync(await zipOf({ 'a.csv': csv(1) })) })],
])('%s: %s', async (code, message, make) => {
  await expect(read(await make())).rejects.toMatchObject(failure(code, message));
});
