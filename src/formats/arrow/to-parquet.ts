import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { frameHeader } from './framing.ts';
import { type ArrowBatch, END_OF_STREAM } from './messages.ts';
import { type ArrowField, encodeSchema } from './metadata.ts';
import { BatchRewriter, sizeOf } from './rewrite.ts';

type ParquetWasm = typeof import('parquet-wasm/node');

/** Batches are converted together until they reach this size, which bounds memory without making tiny files. */
const PART_BYTES = 16 * 2 ** 20;

/** Writes the batches, read as `fields`, to Parquet files in `directory`. There is always at least one file. */
export async function writeParts(
  directory: string,
  fields: ArrowField[],
  batches: AsyncIterable<ArrowBatch>,
): Promise<string[]> {
  const wasm = loadParquetWasm();
  const rewriter = new BatchRewriter(fields);
  const schema = frameHeader({ header: encodeSchema(rewriter.fields) });
  const paths: string[] = [];
  for await (const part of groupIntoParts(batches, rewriter)) {
    const stream = Buffer.concat([schema, ...part, END_OF_STREAM]);
    // These files are read once, so any effort to make them small is wasted.
    const properties = new wasm.WriterPropertiesBuilder()
      .setCompression(wasm.Compression.UNCOMPRESSED)
      .setDictionaryEnabled(false)
      .setStatisticsEnabled(wasm.EnabledStatistics.None)
      .build();
    const path = join(directory, `${randomUUID()}.parquet`);
    await writeFile(path, wasm.writeParquet(wasm.Table.fromIPCStream(stream), properties));
    paths.push(path);
  }
  return paths;
}

/** The bytes of each part, in pieces. It starts with the dictionaries then in force, so that it can be read alone. */
async function* groupIntoParts(
  batches: AsyncIterable<ArrowBatch>,
  rewriter: BatchRewriter,
): AsyncGenerator<Uint8Array[]> {
  const dictionaries = new Map<number, Uint8Array[]>();
  let part: Uint8Array[] = [];
  let partBytes = 0;
  for await (const batch of batches) {
    if (partBytes >= PART_BYTES) {
      yield part;
      part = [...dictionaries.values()].flat();
      partBytes = 0;
    }
    const pieces = await rewriter.rewrite(batch);
    for (const piece of pieces) part.push(piece);
    partBytes += sizeOf(pieces);
    if (batch.dictionary) {
      const { id, isDelta } = batch.dictionary;
      dictionaries.set(id, [...((isDelta && dictionaries.get(id)) || []), ...pieces]);
    }
  }
  yield part;
}

/** A new instance each time: WebAssembly memory never shrinks, and a trap on bad data leaves it in doubt. */
function loadParquetWasm(): ParquetWasm {
  const require = createRequire(import.meta.url);
  const wasm: ParquetWasm = require('parquet-wasm/node');
  delete require.cache[require.resolve('parquet-wasm/node')];
  return wasm;
}
