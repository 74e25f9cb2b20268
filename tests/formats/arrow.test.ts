import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as arrow from '@uwdata/flechette';
import { compressFrameSync } from 'lz4-napi';
import { expect, test } from 'vitest';
import { readArrow } from '../../src/formats/arrow/read.ts';
import { scanTable } from '../../src/relations/scan.ts';
import { useTables } from './typed-support.ts';

const { workspace, store } = useTables();
const { IntervalUnit, TimeUnit } = arrow;

async function load(bytes) {
  const path = join(workspace.directory, randomUUID());
  await writeFile(path, bytes);
  return store(await readArrow(workspace, path));
}

const encode = (data, types?, { format = 'stream', codec = undefined, maxBatchRows = undefined } = {}) =>
  arrow.tableToIPC(arrow.tableFromArrays(data, { types, maxBatchRows }), { format, codec });

/** Labels raw values with a type of the same layout, since the builders would pass them through doubles. */
function encodeRaw(type, layout, value) {
  const { children } = arrow.tableFromArrays({ x: [value, null] }, { types: { x: layout } });
  return arrow.tableToIPC(new arrow.Table({ fields: [arrow.field('x', type)] }, children), {});
}

const [int32, int64] = [arrow.int32(), arrow.int64()];

test.each([
  ['bigint', int64, int64, -(2n ** 63n), '-9223372036854775808', 0],
  ['decimal(20,0)', arrow.uint64(), int64, -1n, '18446744073709551615', 0],
  ['decimal(38,3)', arrow.decimal(38, 3), arrow.decimal(38, 0), 10n ** 37n + 1n, `1${'0'.repeat(34)}.001`, 0],
  ['real', arrow.float16(), arrow.uint16(), 0x3e00, '1.5', 0],
  ['date', arrow.dateMillisecond(), int64, -86_400_000n, '1969-12-31', 0],
  ['timestamp', arrow.dateMillisecond(), int64, 1500n, '1970-01-01 00:00:01.5', 1],
  ['timestamp', arrow.timestamp(TimeUnit.NANOSECOND), int64, 2n ** 63n - 1n, '2262-04-11 23:47:16.854775', 1],
  ['time', arrow.timeSecond(), int32, 3661, '01:01:01', 0],
  ['time', arrow.timeNanosecond(), int64, 1999n, '00:00:00.000001', 1],
  ['timestamp', arrow.timestamp(TimeUnit.SECOND), int64, -1n, '1969-12-31 23:59:59', 0],
  ['timestamp', arrow.timestamp(TimeUnit.NANOSECOND), int64, 1700000000123456000n, '2023-11-14 22:13:20.123456', 0],
  [
    'timestamp with time zone',
    arrow.timestamp(TimeUnit.NANOSECOND, 'UTC'),
    int64,
    1001n,
    '1970-01-01 00:00:00.000001+00',
    1,
  ],
  ['timestamp with time zone', arrow.timestamp(TimeUnit.SECOND, 'Asia/Tokyo'), int64, 1n, '1970-01-01 00:00:01+00', 1],
  ['varchar', arrow.duration(TimeUnit.NANOSECOND), int64, 61_000_000_001n, 'PT1M1.000000001S', 1],
  ['varchar', arrow.interval(IntervalUnit.YEAR_MONTH), int32, -14, 'P-1Y-2M', 1],
  ['varchar', arrow.interval(IntervalUnit.DAY_TIME), int64, (-1500n << 32n) + 2n, 'P2DT-1.5S', 1],
  [
    'varchar',
    arrow.interval(IntervalUnit.MONTH_DAY_NANO),
    arrow.decimal(38, 0),
    (3n << 64n) + (2n << 32n) + 1n,
    'P1M2DT0.000000003S',
    1,
  ],
  ['varchar', arrow.dictionary(arrow.utf8(), int32, false, 0), undefined, 'é', 'é', 0],
  ['array(date)', arrow.list(arrow.dateMillisecond()), arrow.list(int64), [0n, null], '[1970-01-01, NULL]', 0],
  [
    'map(varchar,time)',
    arrow.map(arrow.utf8(), arrow.timeSecond()),
    arrow.map(arrow.utf8(), int32),
    [['a', 1]],
    `{a='00:00:01'}`,
    0,
  ],
  [
    'row(a integer, A_2 time)',
    arrow.struct({ a: int32, A: arrow.timeSecond() }),
    arrow.struct({ a: int32, A: int32 }),
    { a: 1, A: 2 },
    `{'a': 1, 'A_2': '00:00:02'}`,
    1,
  ],
])('type %# loads as %s', async (name, type, layout, value, text, warningCount) => {
  const table = await load(layout ? encodeRaw(type, layout, value) : encode({ x: [value, null] }, { x: type }));
  expect(table).toMatchObject({ types: [name], rows: [[text], [null]] });
  expect(table.warnings).toHaveLength(warningCount);
});

test.each(['stream', 'file'])('an LZ4 %s loads', async (format) => {
  const codec = arrow.CompressionType.LZ4_FRAME;
  arrow.setCompressionCodec(codec, { encode: (bytes) => compressFrameSync(Buffer.from(bytes)) });
  const words = Array.from({ length: 500 }, (_, index) => `word ${index % 3}`);
  const { rows } = await load(encode({ words }, undefined, { format, codec, maxBatchRows: 200 }));
  expect(rows.flat()).toEqual(words);
});

test('a Zstandard stream loads', async () => {
  // A frame that repeats one byte, which takes no compressor. The writer leaves other buffers as they are.
  const repeated = (bytes) =>
    Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.length, (bytes.length << 3) | 3, 0, 0, bytes[0]);
  const codec = arrow.CompressionType.ZSTD;
  arrow.setCompressionCodec(codec, { encode: (bytes) => (new Set(bytes).size === 1 ? repeated(bytes) : bytes) });
  const { rows } = await load(encode({ n: [-1n, -1n, -1n] }, { n: int64 }, { codec }));
  expect(rows.flat()).toEqual(['-1', '-1', '-1']);
});

test.each([undefined, arrow.CompressionType.LZ4_FRAME])(
  'a dictionary may be replaced, under codec %s',
  async (codec) => {
    const streamOf = (words) => {
      arrow.setCompressionCodec(arrow.CompressionType.LZ4_FRAME, { encode: (bytes) => bytes });
      return Buffer.from(encode({ words }, undefined, { codec }));
    };
    const [first, second] = [streamOf(['a', 'b']), streamOf(['c', 'a'])];
    const afterSchema = second.subarray(8 + second.readInt32LE(4));
    expect((await load(Buffer.concat([first.subarray(0, -8), afterSchema]))).rows.flat()).toEqual(['a', 'b', 'c', 'a']);
  },
);

test('a dictionary of fixed-size binary keeps its bytes', async () => {
  const bytes = encode(
    { x: [Buffer.from('ab'), null, Buffer.from('cd')] },
    { x: arrow.dictionary(arrow.fixedSizeBinary(2)) },
  );
  expect((await load(bytes)).rows.flat()).toEqual(['ab', null, 'cd']);
});

test('a column of the null type has no type yet', async () => {
  expect((await load(encode({ x: [null] }, { x: arrow.nullType() }))).columns).toEqual([
    { name: 'x', type: { kind: 'unknown' } },
  ]);
});

test('a long stream keeps its order, and its dictionary, from part to part', async () => {
  const numbers = Array.from({ length: 3000 }, (_, index) => index);
  const data = { n: numbers, label: numbers.map((n) => `l${n % 7}`), padding: numbers.map(() => 'x'.repeat(8000)) };
  const table = await load(encode(data, { padding: arrow.utf8() }, { maxBatchRows: 500 }));
  const rows = await workspace.session.rows(`SELECT n, label FROM ${scanTable(table)}`);
  expect(rows).toEqual(numbers.map((n) => [n, `l${n % 7}`]));
});

test.each(['stream', 'file'])('a %s that is cut anywhere is bad data', async (format) => {
  const bytes = encode({ n: [1, 2, 3, 4] }, undefined, { format, maxBatchRows: 2 });
  expect((await load(bytes)).rows).toHaveLength(4);
  for (let length = 0; length < bytes.length; length += 16) {
    await expect(load(bytes.subarray(0, length))).rejects.toMatchObject({ code: 'bad_data' });
  }
});

test('a second stream after the first is not dropped in silence', async () => {
  const bytes = encode({ n: [1] });
  await expect(load(Buffer.concat([bytes, bytes]))).rejects.toThrow('bytes after its end');
});

test('text is not Arrow', async () => {
  await expect(load(Buffer.from('id,name\n1,Ada\n'))).rejects.toMatchObject({ code: 'bad_data' });
});

test('an unsupported type is refused by name', async () => {
  const bytes = encode({ wide: [1n] }, { wide: arrow.decimal256(50, 0) });
  await expect(load(bytes)).rejects.toThrow(/"wide".*decimals of more than 38 digits/);
});
