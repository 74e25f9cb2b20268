import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();

/** Past the buffer of DuckDB's CSV reader. */
const BYTES = 17 * 2 ** 20;
const LONG = 'x'.repeat(BYTES);
const LINES = `${'x'.repeat(97)}""\n`.repeat(BYTES / 100);

test.each([
  ['last', 3, () => `a,b\n1,2\n3,${LONG}\n`],
  ['last, with no line end', 3, () => `a,b\n1,2\n3,${LONG}`],
  ['last, as many quoted lines after a stray quote', 3, () => `a,b\r\n1,5" nail\r\n3,"${LINES}"\r\n`],
  ['last, in a compressed TSV', 3, () => gzipSync(`a\tb\n1\t2\n3\t${LONG}`)],
  ['in the middle', 3, () => `a,b\n1,2\n3,"${LINES}"\n4,5\n`],
  ['first, below blank lines', 3, () => `\n\na,${LONG}\n4,5\n`],
  ['begun by a quote that is never closed', 3, () => `a,b\n1,2\n3,"${'4,5\n'.repeat(BYTES / 4)}`],
  ['last in NDJSON', 2, () => `{"a":1}\n{"a":"${LONG}"}`],
  ['last in a JSON list', 2, () => `[{"a":1},\n{"a":"${LONG}"}]`],
])('a row over the limit is refused, even among rows to skip: %s', async (_, line, content) => {
  await expect(read(content(), { bad_rows: 'skip' })).rejects.toMatchObject(failure('limit_exceeded', `line ${line} `));
});

test('a last row just within the limit is kept', async () => {
  const cell = LONG.slice(0, 7.9 * 2 ** 20);
  const { rows } = await read(`a,b\n1,x\n2,${cell}`);
  expect(rows.map(([, text]) => text.length)).toEqual([1, cell.length]);
});
