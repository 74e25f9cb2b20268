import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as arrow from 'apache-arrow';
import { compressFrameSync } from 'lz4-napi';
import { describe, expect, test } from 'vitest';
import { readArrow } from '../../src/formats/arrow/read.ts';
import { scanTable } from '../../src/relations/scan.ts';
import { useTables } from './typed-support.ts';

const { workspace, store } = useTables();
const { CompressionType, TimeUnit, vectorFromArray } = arrow;

async function load(bytes) {
  const path = join(workspace.directory, randomUUID());
  await writeFile(path, bytes);
  return store(await readArrow(workspace, path));
}

const ZSTD_MAGIC = Buffer.of(0x28, 0xb5, 0x2f, 0xfd);

/** One batch for each set of columns. */
function encode(batches, format = 'stream', codec = null) {
  const tables = [batches].flat().map((columns) => arrow.tableFromArrays(columns));
  const Writer = format === 'file' ? arrow.RecordBatchFileWriter : arrow.RecordBatchStreamWriter;
  const writer = new Writer({ compressionType: codec });
  const bytes = Buffer.from(writer.writeAll(tables.flatMap((table) => table.batches)).toUint8Array(true));
  // The writer declares the compressed size in place of the full one. That stays so for LZ4, which loads regardless.
  for (let at = bytes.indexOf(ZSTD_MAGIC); at >= 0; at = bytes.indexOf(ZSTD_MAGIC, at + 1)) {
    bytes.writeUInt32LE(bytes.readUInt32LE(at + 5), at - 8);
  }
  return bytes;
}

/** A frame of one block, which takes no compressor: a repeated byte where that will do, or else the bytes as they are. */
function zstdFrame(bytes) {
  const repeats = new Set(bytes).size === 1;
  const frame = Buffer.of(...ZSTD_MAGIC, 0xa0, ...Array(7).fill(0), ...(repeats ? [bytes[0]] : bytes));
  frame.writeUInt32LE(bytes.length, 5);
  frame.writeUIntLE((bytes.length << 3) | (repeats ? 3 : 1), 9, 3);
  return frame;
}

arrow.compressionRegistry.set(CompressionType.LZ4_FRAME, { encode: (bytes) => compressFrameSync(Buffer.from(bytes)) });
arrow.compressionRegistry.set(CompressionType.ZSTD, { encode: zstdFrame });

/** A value from its bits, and a null. The builders would pass it through a double. */
function raw(type, bits) {
  const words = BigInt64Array.of(bits, bits >> 64n, 0n, 0n);
  const data = new type.ArrayType(words.buffer);
  return arrow.makeVector(arrow.makeData({ type, length: 2, nullBitmap: Uint8Array.of(1), data }));
}

const withNull = (type, value) => vectorFromArray([value, null], type);
const field = (name, type) => new arrow.Field(name, type, true);
const [int32, utf8, seconds] = [new arrow.Int32(), new arrow.Utf8(), new arrow.TimeSecond()];
const dictionaryOf = (values, indices) =>
  arrow.makeVector(
    arrow.makeData({
      type: new arrow.Dictionary(values.type, int32, 0),
      data: Int32Array.from(indices),
      dictionary: values,
    }),
  );
const entries = new arrow.Struct([new arrow.Field('key', utf8), field('value', seconds)]);

test.each([
  ['bigint', raw(new arrow.Int64(), -(2n ** 63n)), '-9223372036854775808', 0],
  ['decimal(20,0)', raw(new arrow.Uint64(), -1n), '18446744073709551615', 0],
  ['decimal(38,3)', raw(new arrow.Decimal(3, 38), 10n ** 37n + 1n), `1${'0'.repeat(34)}.001`, 0],
  ['real', raw(new arrow.Float16(), 0x3e00n), '1.5', 0],
  ['date', raw(new arrow.DateMillisecond(), -86_400_000n), '1969-12-31', 0],
  ['timestamp', raw(new arrow.DateMillisecond(), 1500n), '1970-01-01 00:00:01.5', 1],
  ['timestamp', raw(new arrow.TimestampNanosecond(), 2n ** 63n - 1n), '2262-04-11 23:47:16.854775', 1],
  ['time', raw(seconds, 3661n), '01:01:01', 0],
  ['time', raw(new arrow.TimeNanosecond(), 1999n), '00:00:00.000001', 1],
  ['timestamp', raw(new arrow.TimestampSecond(), -1n), '1969-12-31 23:59:59', 0],
  ['timestamp', raw(new arrow.TimestampNanosecond(), 1700000000123456000n), '2023-11-14 22:13:20.123456', 0],
  ['timestamp with time zone', raw(new arrow.TimestampNanosecond('UTC'), 1001n), '1970-01-01 00:00:00.000001+00', 1],
  ['timestamp with time zone', raw(new arrow.TimestampSecond('Asia/Tokyo'), 1n), '1970-01-01 00:00:01+00', 1],
  ['varchar', raw(new arrow.Duration(TimeUnit.NANOSECOND), 61_000_000_001n), 'PT1M1.000000001S', 1],
  ['varchar', raw(new arrow.IntervalYearMonth(), -14n), 'P-1Y-2M', 1],
  ['varchar', raw(new arrow.IntervalDayTime(), (-1500n << 32n) + 2n), 'P2DT-1.5S', 1],
  ['varchar', raw(new arrow.IntervalMonthDayNano(), (3n << 64n) + (2n << 32n) + 1n), 'P1M2DT0.000000003S', 1],
  ['varchar', withNull(new arrow.Dictionary(utf8, int32), 'é'), 'é', 0],
  [
    'array(date)',
    withNull(new arrow.List(field('item', new arrow.DateMillisecond())), [0, null]),
    '[1970-01-01, NULL]',
    0,
  ],
  ['array(integer)', withNull(new arrow.FixedSizeList(2, field('item', int32)), [1, 2]), '[1, 2]', 0],
  [
    'map(varchar,time)',
    withNull(new arrow.Map_(new arrow.Field('entries', entries)), new Map([['a', 1]])),
    `{a='00:00:01'}`,
    0,
  ],
  [
    'row(a integer, A_2 time)',
    withNull(new arrow.Struct([field('a', int32), field('A', seconds)]), { a: 1, A: 2 }),
    `{'a': 1, 'A_2': '00:00:02'}`,
    1,
  ],
])('type %# loads as %s', async (name, x, text, warningCount) => {
  const table = await load(encode({ x }));
  expect(table).toMatchObject({ types: [name], rows: [[text], [null]] });
  expect(table.warnings).toHaveLength(warningCount);
});

test.each([
  ['LZ4_FRAME', 'stream'],
  ['LZ4_FRAME', 'file'],
  ['ZSTD', 'stream'],
  ['ZSTD', 'file'],
])('a compressed upload loads: %s, %s', async (codec, format) => {
  const words = Array.from({ length: 300 }, (_, index) => `word ${index % 3}`);
  const batch = { words: vectorFromArray(words, utf8), n: new BigInt64Array(300).fill(-1n) };
  const bytes = encode([batch, batch], format, CompressionType[codec]);
  expect(bytes.length).toBeLessThan(encode([batch, batch], format).length);
  expect((await load(bytes)).rows).toEqual([...words, ...words].map((word) => [word, '-1']));
});

test('a buffer that claims to expand beyond reason is refused', async () => {
  const bytes = encode({ n: new BigInt64Array(1000) }, 'stream', CompressionType.LZ4_FRAME);
  bytes.writeBigInt64LE(2n ** 29n, bytes.indexOf('04224d18', 0, 'hex') - 8);
  await expect(load(bytes)).rejects.toMatchObject({ code: 'limit_exceeded' });
});

describe.each([null, CompressionType.LZ4_FRAME])('under codec %s', (codec) => {
  const long = 'too long to lie within its view';

  describe.each([
    ['text', utf8, ['a', long, null]],
    ['text views', new arrow.Utf8View(), ['é', long, null]],
    ['binary views', new arrow.BinaryView(), ['a', long, null]],
    ['fixed-size binary', new arrow.FixedSizeBinary(2), ['ab', 'cd', null]],
  ])('a dictionary of %s', (_, type, [a, b, c]) => {
    const isText = type === utf8 || type instanceof arrow.Utf8View;
    const valuesOf = (...values) =>
      vectorFromArray(
        values.map((value) => (isText ? value : value && Buffer.from(value))),
        type,
      );
    const loadBoth = async (...columns) =>
      (
        await load(
          encode(
            columns.map((x) => ({ x })),
            'stream',
            codec,
          ),
        )
      ).rows.flat();

    test('may be replaced', async () => {
      const [first, second] = [dictionaryOf(valuesOf(a, b), [0, 1]), dictionaryOf(valuesOf(b, c, a), [0, 1, 2])];
      expect(await loadBoth(first, second)).toEqual([a, b, b, c, a]);
    });

    test('may grow', async () => {
      const start = valuesOf(a);
      const grown = dictionaryOf(start.concat(valuesOf(b, c)), [2, 1, 0]);
      expect(await loadBoth(dictionaryOf(start, [0]), grown)).toEqual([a, c, b, a]);
    });
  });
});

test('a column of the null type has no type yet', async () => {
  expect((await load(encode({ x: vectorFromArray([null], new arrow.Null()) }))).columns).toMatchObject([
    { name: 'x', type: { kind: 'unknown' } },
  ]);
});

test('a long stream keeps its order, and its dictionary, from part to part', async () => {
  const numbers = Array.from({ length: 3000 }, (_, index) => index);
  const labels = vectorFromArray(
    Array.from({ length: 7 }, (_, n) => `l${n}`),
    utf8,
  );
  const padding = vectorFromArray(Array(500).fill('x'.repeat(8000)), utf8);
  const batches = Array.from({ length: 6 }, (_, index) => {
    const n = Int32Array.from(numbers.slice(index * 500, (index + 1) * 500));
    return {
      n,
      label: dictionaryOf(
        labels,
        n.map((value) => value % 7),
      ),
      padding,
    };
  });
  const table = await load(encode(batches));
  const rows = await workspace.session.rows(`SELECT n, label FROM ${scanTable(table)}`);
  expect(rows).toEqual(numbers.map((n) => [n, `l${n % 7}`]));
});

test.each(['stream', 'file'])('a %s that is cut anywhere is bad data', async (format) => {
  const bytes = encode([{ n: [1, 2] }, { n: [3, 4] }], format);
  expect((await load(bytes)).rows).toHaveLength(4);
  for (let length = 0; length < bytes.length; length += 16) {
    await expect(load(bytes.subarray(0, length))).rejects.toMatchObject({ code: 'bad_data' });
  }
});

test('a schema that claims two billion columns is bad data', async () => {
  const bytes = encode(Object.fromEntries(Array.from({ length: 77 }, (_, index) => [`c${index}`, [1]])));
  bytes.writeInt32LE(2 ** 31 - 1, bytes.indexOf(Buffer.of(77, 0, 0, 0)));
  await expect(load(bytes)).rejects.toMatchObject({ code: 'bad_data' });
});

test('a second stream after the first is not dropped in silence', async () => {
  const bytes = encode({ n: [1] });
  await expect(load(Buffer.concat([bytes, bytes]))).rejects.toThrow('bytes after its end');
});

test('text is not Arrow', async () => {
  await expect(load(Buffer.from('id,name\n1,Ada\n'))).rejects.toMatchObject({ code: 'bad_data' });
});

test('an unsupported type is refused by name', async () => {
  const bytes = encode({ wide: vectorFromArray([new Uint32Array(8)], new arrow.Decimal(0, 50, 256)) });
  await expect(load(bytes)).rejects.toThrow(/"wide".*decimals of more than 38 digits/);
});
