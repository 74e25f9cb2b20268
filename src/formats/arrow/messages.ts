import type { FileHandle } from 'node:fs/promises';
import { DictionaryBatch } from 'apache-arrow/fb/dictionary-batch';
import type { Message } from 'apache-arrow/fb/message';
import { MessageHeader } from 'apache-arrow/fb/message-header';
import { RecordBatch } from 'apache-arrow/fb/record-batch';
import type { Schema } from 'apache-arrow/fb/schema';
import { CisternError } from '../../common/errors.ts';
import { expansionLimit } from '../../relations/limits.ts';
import { decodeFooter, decodeMessage, itemsOf, present, schemaOf } from './metadata.ts';

/** A record batch, or a dictionary batch, as it is in the file. */
export interface ArrowBatch {
  /** The whole message, which ends with the body. */
  bytes: Buffer;
  body: Buffer;
  records: RecordBatch;
  dictionary?: { id: number; isDelta: boolean };
}

export interface IpcContents {
  schema: Schema;
  batches: AsyncIterable<ArrowBatch>;
}

/** Each compressed buffer starts with its full size, or with -1 when it was left as it is. */
export const SIZE_PREFIX_BYTES = 8;

const FILE_MAGIC = Buffer.from('ARROW1\0\0');
const FILE_END = Buffer.from('ARROW1');
const CONTINUATION = -1;
export const END_OF_STREAM = Buffer.from([255, 255, 255, 255, 0, 0, 0, 0]);

/** A batch is decoded whole, in WebAssembly's 32-bit memory. */
const MAX_BATCH_BYTES = 2 ** 30;

/** Cuts an IPC stream or file into messages, holding one at a time. */
export async function openIpc(handle: FileHandle): Promise<IpcContents> {
  const input = new IpcInput(handle, (await handle.stat()).size);
  return (await input.read(0, FILE_MAGIC.length)).equals(FILE_MAGIC) ? openFile(input) : openStream(input);
}

async function openStream(input: IpcInput): Promise<IpcContents> {
  const first = await input.frame(0);
  const schema = schemaOf(first?.metadata);
  async function* batches(start: number): AsyncGenerator<ArrowBatch> {
    let position = start;
    for (let frame = await input.frame(position); frame; frame = await input.frame(position)) {
      yield input.batch(frame);
      position += frame.bytes.length;
    }
    if (input.size - position > END_OF_STREAM.length) {
      throw new CisternError('bad_data', 'The Arrow stream has bytes after its end.', 'Send one stream at a time.');
    }
  }
  return { schema, batches: batches(present(first).bytes.length) };
}

/** The footer is the authority: some writers do not put a well-formed stream before it. */
async function openFile(input: IpcInput): Promise<IpcContents> {
  const tailLength = 4 + FILE_END.length;
  const tail = await input.read(input.size - tailLength, tailLength);
  if (!tail.subarray(4).equals(FILE_END)) throw truncated();
  const footerBytes = await input.read(input.size - tailLength - tail.readInt32LE(0), tail.readInt32LE(0));
  const footer = decodeFooter(footerBytes);
  const positions = [
    ...itemsOf(footer.dictionariesLength(), (index) => Number(footer.dictionaries(index)?.offset())),
    ...itemsOf(footer.recordBatchesLength(), (index) => Number(footer.recordBatches(index)?.offset())),
  ];
  async function* batches(): AsyncGenerator<ArrowBatch> {
    for (const position of positions) {
      const frame = await input.frame(position);
      if (!frame) throw new Error('A batch is missing.');
      yield input.batch(frame);
    }
  }
  return { schema: present(footer.schema()), batches: batches() };
}

interface Frame {
  bytes: Buffer;
  metadata: Message;
  body: Buffer;
}

class IpcInput {
  readonly size: number;
  readonly #handle: FileHandle;
  #expandedBytes = 0;

  constructor(handle: FileHandle, size: number) {
    this.#handle = handle;
    this.size = size;
  }

  async read(position: number, length: number): Promise<Buffer> {
    if (position < 0 || length < 0 || position + length > this.size) throw truncated();
    checkBatchSize(length);
    const { buffer, bytesRead } = await this.#handle.read(Buffer.alloc(length), 0, length, position);
    if (bytesRead < length) throw truncated();
    return buffer;
  }

  /** Nothing at the end marker. The format lets a stream stop without one, but so does a broken connection. */
  async frame(position: number): Promise<Frame | undefined> {
    const prefixLength = (await this.read(position, 4)).readInt32LE() === CONTINUATION ? 8 : 4;
    const metadataLength = (await this.read(position + prefixLength - 4, 4)).readInt32LE();
    if (metadataLength === 0) return undefined;
    const metadata = decodeMessage(await this.read(position + prefixLength, metadataLength));
    const bodyLength = Number(metadata.bodyLength());
    if (bodyLength < 0) throw new Error('A message has a negative length.');
    const bytes = await this.read(position, prefixLength + metadataLength + bodyLength);
    return { bytes, metadata, body: bytes.subarray(prefixLength + metadataLength) };
  }

  batch({ bytes, metadata, body }: Frame): ArrowBatch {
    const isDictionary = metadata.headerType() === MessageHeader.DictionaryBatch;
    if (!isDictionary && metadata.headerType() !== MessageHeader.RecordBatch) throw new Error('Not a batch.');
    const values = isDictionary ? present<DictionaryBatch>(metadata.header(new DictionaryBatch())) : undefined;
    const records = present<RecordBatch>(values ? values.data() : metadata.header(new RecordBatch()));
    this.#countExpansion(bytes.length + (records.compression() ? declaredSize(records, body) : 0));
    return { bytes, body, records, dictionary: values && { id: Number(values.id()), isDelta: values.isDelta() } };
  }

  #countExpansion(bytes: number): void {
    checkBatchSize(bytes);
    this.#expandedBytes += bytes;
    if (this.#expandedBytes <= expansionLimit(this.size)) return;
    throw new CisternError(
      'limit_exceeded',
      'The Arrow data expands to more than a compressed upload may.',
      'Send it uncompressed, in parts, or as Parquet.',
    );
  }
}

function declaredSize(records: RecordBatch, body: Buffer): number {
  let total = 0;
  for (let index = 0; index < records.buffersLength(); index += 1) {
    const buffer = present(records.buffers(index));
    if (buffer.length() !== 0n) total += Math.max(Number(body.readBigInt64LE(Number(buffer.offset()))), 0);
  }
  return total;
}

function checkBatchSize(bytes: number): void {
  if (bytes <= MAX_BATCH_BYTES) return;
  throw new CisternError(
    'limit_exceeded',
    'A record batch of the Arrow data is larger than 1 GiB.',
    'Write it in smaller batches, such as 65,536 rows each.',
  );
}

function truncated(): CisternError {
  return new CisternError(
    'bad_data',
    'The Arrow data stops before its end marker: it is cut short, or is not Arrow IPC.',
    'Close the writer, so that it writes the marker, and send all of the bytes. Nothing was written.',
  );
}
