import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { expect, test } from 'vitest';
import { failure, sourceReader } from './source-reader.ts';

const { read, workspace } = sourceReader();

test('Parquet is recognised, gzipped too, and takes types', async () => {
  const path = join(workspace().directory, 'made.parquet');
  await workspace().session.run(`COPY (SELECT 7 AS n) TO '${path}'`);
  const bytes = await readFile(path);
  expect(await read(bytes)).toMatchObject({ types: ['integer'], values: ['7'] });
  expect(await read(gzipSync(bytes), { types: { n: 'double' } })).toMatchObject({ types: ['double'], values: ['7.0'] });
});

test.each(['stream', 'file'])('an Arrow %s is recognised', async (framing) => {
  const bytes = tableToIPC(tableFromArrays({ n: Int32Array.of(7) }), framing);
  expect(await read(bytes)).toMatchObject({ types: ['integer'], values: ['7'] });
});

test.each(['BMI', 'PAR1', 'MZ', 'GIF', 'ID3', '[id]', '<5', '{x}'])('a header that starts %s is CSV', async (name) => {
  expect((await read(`${name},b\r\nx,2\r\n`)).names).toEqual([name, 'b']);
});

test.each([
  ['PDF', '%PDF-1.7\n1 0 obj\n'],
  ['HTML', '<!DOCTYPE html>\n<p>Sign in</p>'],
  ['zip', Buffer.from(`504b0304${'00'.repeat(60)}`, 'hex')],
  ['jpg', Buffer.from('ffd8ffe000104a46494600010100', 'hex')],
  ['binary', Buffer.from(Array.from({ length: 256 }, (_, byte) => (byte * 7 + 3) % 256))],
  ['gzip inside gzip', gzipSync(gzipSync('a\n1\n'))],
  ['cut short', gzipSync('a,b\n1,2\n').subarray(0, -6)],
])('%s is refused by name', async (name, content) => {
  await expect(read(content)).rejects.toMatchObject(failure('bad_data', name));
});

test('a compression bomb is refused', async () => {
  const member = gzipSync(Buffer.alloc(2 ** 23, 'a'));
  await expect(read(Buffer.concat(Array(40).fill(member)))).rejects.toMatchObject(failure('limit_exceeded', 'expands'));
});
