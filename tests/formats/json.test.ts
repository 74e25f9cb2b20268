import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
const [A, B] = [String.raw`{"n":1,"s":"é],}\"\\"}`, '{"n":12345678901234567890}'];
const lines = (records) => records.map((record) => JSON.stringify(record)).join('\n');

test.each([
  ['a list', `\n[\n ${A} ,\n ${B}\n]\n`],
  ['NDJSON with blank lines and CRLF', `${A}\r\n\r\n${B}\r\n \r\n`],
  ['objects one after another', `${A.replace(',', ',\n')}${B}`],
  ['a wrapped list', `{"tags":["x"],"data": [${A},${B}],"next":null}`],
  ['a byte-order mark', `\uFEFF[${A},${B}]`],
  ['gzipped UTF-16', gzipSync(Buffer.from(`\uFEFF${A}\n${B}`, 'utf16le'))],
])('%s', async (_, content) => {
  expect((await read(content)).rows).toEqual([
    ['1', 'é],}"\\'],
    ['12345678901234567890', null],
  ]);
});

test('what was done with a single object is said', async () => {
  expect((await read('{"page":1,"data":[{"a":1}]}')).warnings).toMatch(/under "data".*"page"/);
  expect(await read('{"a":[{"x":1}],"b":[{"x":2}]}')).toMatchObject({
    names: ['a', 'b'],
    warnings: expect.stringContaining('one row'),
  });
});

test("Python's NaN and Infinity are numbers", async () => {
  const result = await read('{"n": 1, "s": "[NaN]"}\n{"n": NaN}\n{"n": -Infinity}');
  expect(result).toMatchObject({ types: ['double', 'varchar'], values: ['1.0', 'nan', '-inf'] });
  expect(result.rows[0][1]).toBe('[NaN]');
});

test('the last of many records decides a type', async () => {
  const result = await read(`[${'{"n":1},'.repeat(30_000)}{"n":1.75,"late":true}]`);
  expect(result.types).toEqual(['double', 'boolean']);
  expect(result.rows.slice(29_999)).toEqual([
    ['1.0', null],
    ['1.75', 'true'],
  ]);
});

test('objects keyed by ids become a map, typed by every value', async () => {
  const records = Array.from({ length: 900 }, (_, id) => ({ m: { [`k${id}`]: id === 899 ? 0.5 : 1 } }));
  expect((await read(lines(records))).types).toEqual(['map(varchar,double)']);
});

test('a file gives what the same records give inline', async () => {
  const scalar = fc.constantFrom(
    null,
    1,
    3e9,
    -7.25,
    1e-9,
    1e30,
    true,
    'x',
    '007',
    '12',
    '2025-01-31',
    '2025-01-31T10:00:00',
  );
  const value = fc.oneof(
    scalar,
    fc.array(scalar, { maxLength: 2 }),
    fc.record({ p: scalar, q: scalar }, { requiredKeys: [] }),
  );
  const records = fc.oneof(...[scalar, value].map((a) => fc.array(fc.record({ a }), { minLength: 1, maxLength: 5 })));
  const existing = fc.constantFrom(undefined, { a: 'integer' }, { a: 'date' }, { a: 'decimal(5,2)' });
  const outcome = (text, options) => read(text, options).catch(({ message }) => message);
  const same = fc.asyncProperty(records, existing, async (rows, existing) => {
    const text = JSON.stringify([...rows, ...rows]);
    expect(await outcome(text, { existing })).toEqual(await outcome(text, { existing, format: 'records' }));
  });
  await fc.assert(same, { seed: 1, numRuns: 60 });
});

test('bad lines of NDJSON can be skipped, the first too', async () => {
  const result = await read('{"a":\n{"a":1}\n{"a":2}\n7\n{"a":"', { bad_rows: 'skip' });
  expect(result).toMatchObject({ values: ['1', '2'], warnings: 'Bad rows skipped: 3 (line 1, 4, 5).' });
});

test.each([
  ['bad_data', 'Line 3 is not valid JSON', () => '{"a":1}\n\n{"a":}\n'],
  ['bad_data', 'Line 4 is not valid JSON', () => '[\n{"a":1},\n{"a":1\n"b":2}]'],
  ['bad_data', 'file ends', () => '[{"a":1},{"a":2}'],
  ['bad_data', 'file ends', () => '{"data":[{"a":1}]'],
  ['bad_data', 'more text', () => '[{"a":1}]\n[{"a":2}]'],
  ['bad_data', 'missing', () => '[{"a":1},]'],
  ['bad_data', 'Row 2 is 5', () => '[{"a":1},5]'],
  ['bad_data', 'code fence', () => '```json\n[{"a":1}]\n```'],
  ['bad_data', 'code fence', () => '```json\n[["a"],[1]]\n```'],
  ['bad_data', 'no keys', () => '[]'],
  ['limit_exceeded', 'columns', () => lines(Array.from({ length: 2001 }, (_, id) => ({ [`k${id}`]: 1 })))],
  ['limit_exceeded', '8 MiB', () => lines([{ a: 1 }, { a: 'x'.repeat(9 * 2 ** 20) }])],
  ['limit_exceeded', 'levels', () => `[{"a":${'['.repeat(40)}${']'.repeat(40)}}]`],
  ['limit_exceeded', 'levels', () => `{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`],
])('%s: %s', async (code, message, make) => {
  await expect(read(make())).rejects.toMatchObject(failure(code, message));
});
