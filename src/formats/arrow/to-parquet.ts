import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Field, Table } from '@uwdata/flechette';
import { type ArrowMessage, END_OF_STREAM } from './messages.ts';
import { encodeStream, hasAwkwardDictionary, rewriteStream } from './rewrite.ts';

type ParquetWasm = typeof import('parquet-wasm/node');

/** Batches are converted together until they reach this size, which bounds memory without making tiny files. */
const PART_BYTES = 16 * 2 ** 20;

/** Writes the batches, read as `fields`, to Parquet files in `directory`. There is always at least one file. */
export async function writeParts(
  directory: string,
  fields: Field[],
  messages: AsyncIterable<ArrowMessage>,
): Promise<string[]> {
  const wasm = loadParquetWasm();
  const schema = encodeStream(new Table({ fields }, [])).subarray(0, -END_OF_STREAM.length);
  const paths: string[] = [];
  const awkward = fields.some(({ type }) => hasAwkwardDictionary(type));
  const needsRewriting = (part: ArrowMessage[]): boolean => awkward || part.some(({ compressed }) => compressed);
  for await (const part of groupIntoParts(messages, needsRewriting)) {
    const pieces = [schema, ...part.map(({ bytes }) => bytes), END_OF_STREAM];
    const stream = needsRewriting(part) ? rewriteStream(pieces) : Buffer.concat(pieces);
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

/**
 * Each part starts with the dictionaries then in force, so that it can be read alone. One that is rewritten
 * ends where a dictionary changes.
 */
async function* groupIntoParts(
  messages: AsyncIterable<ArrowMessage>,
  needsRewriting: (part: ArrowMessage[]) => boolean,
): AsyncGenerator<ArrowMessage[]> {
  const dictionaries = new Map<number, ArrowMessage[]>();
  let part: ArrowMessage[] = [];
  let partBytes = 0;
  let hasRows = false;
  let dictionaryChanged = false;
  for await (const message of messages) {
    dictionaryChanged ||= hasRows && message.dictionary !== undefined;
    if (partBytes >= PART_BYTES || (dictionaryChanged && needsRewriting([...part, message]))) {
      yield part;
      part = [...dictionaries.values()].flat();
      partBytes = 0;
      hasRows = false;
      dictionaryChanged = false;
    }
    hasRows ||= !message.dictionary;
    part.push(message);
    partBytes += message.expandedBytes;
    if (message.dictionary) {
      const { id, isDelta } = message.dictionary;
      dictionaries.set(id, [...((isDelta && dictionaries.get(id)) || []), message]);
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
