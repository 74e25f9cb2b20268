import type { FileHandle } from 'node:fs/promises';
import { CisternError } from '../../common/errors.ts';
import { MAX_DECOMPRESSED_BYTES, SUSPECT_EXPANSION } from '../../relations/limits.ts';
import { FlatTable } from './flatbuffer.ts';

/** A record batch, or a dictionary batch, as it is in the file. */
export interface ArrowMessage {
  bytes: Buffer;
  compressed: boolean;
  expandedBytes: number;
  dictionary?: { id: number; isDelta: boolean };
}

export interface IpcContents {
  /** A complete IPC stream or file that has the schema and no rows. */
  schema: Buffer;
  messages: AsyncIterable<ArrowMessage>;
}

// Field numbers and sizes from Arrow's Message.fbs and File.fbs.
export const MESSAGE = { headerType: 1, header: 2, bodyLength: 3 };
const HEADER_TYPE = { schema: 1, dictionary: 2, records: 3 };
const DICTIONARY = { id: 0, data: 1, isDelta: 2 };
const RECORDS = { buffers: 2, compression: 3 };
const FOOTER = { dictionaries: 2, records: 3 };
const BUFFER_SIZE = 16;
const BLOCK_SIZE = 24;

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
  if (first?.metadata.byte(MESSAGE.headerType) !== HEADER_TYPE.schema) throw new Error('The schema is missing.');
  async function* messages(start: number): AsyncGenerator<ArrowMessage> {
    let position = start;
    for (let frame = await input.frame(position); frame; frame = await input.frame(position)) {
      yield input.message(frame);
      position += frame.bytes.length;
    }
    if (input.size - position > END_OF_STREAM.length) {
      throw new CisternError('bad_data', 'The Arrow stream has bytes after its end.', 'Send one stream at a time.');
    }
  }
  return { schema: Buffer.concat([first.bytes, END_OF_STREAM]), messages: messages(first.bytes.length) };
}

/** The footer is the authority: some writers do not put a well-formed stream before it. */
async function openFile(input: IpcInput): Promise<IpcContents> {
  const tailLength = 4 + FILE_END.length;
  const tail = await input.read(input.size - tailLength, tailLength);
  if (!tail.subarray(4).equals(FILE_END)) throw truncated();
  const footerBytes = await input.read(input.size - tailLength - tail.readInt32LE(0), tail.readInt32LE(0));
  const footer = new FlatTable(footerBytes);
  const positions = [FOOTER.dictionaries, FOOTER.records].flatMap((field) => {
    const blocks = Array.from(footer.structs(field, BLOCK_SIZE), (block) => Number(block.readBigInt64LE(0)));
    footer.clear(field);
    return blocks;
  });
  async function* messages(): AsyncGenerator<ArrowMessage> {
    for (const position of positions) {
      const frame = await input.frame(position);
      if (!frame) throw new Error('A batch is missing.');
      yield input.message(frame);
    }
  }
  return { schema: Buffer.concat([FILE_MAGIC, footerBytes, tail]), messages: messages() };
}

interface Frame {
  bytes: Buffer;
  metadata: FlatTable;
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
    const metadata = new FlatTable(await this.read(position + prefixLength, metadataLength));
    const bodyLength = metadata.long(MESSAGE.bodyLength);
    if (bodyLength < 0) throw new Error('A message has a negative length.');
    const bytes = await this.read(position, prefixLength + metadataLength + bodyLength);
    return { bytes, metadata, body: bytes.subarray(prefixLength + metadataLength) };
  }

  message({ bytes, metadata, body }: Frame): ArrowMessage {
    const headerType = metadata.byte(MESSAGE.headerType);
    const header = metadata.table(MESSAGE.header);
    const isDictionary = headerType === HEADER_TYPE.dictionary;
    const records = isDictionary ? header?.table(DICTIONARY.data) : header;
    if (!header || !records || (!isDictionary && headerType !== HEADER_TYPE.records)) throw new Error('Not a batch.');
    const compressed = records.table(RECORDS.compression) !== undefined;
    const expandedBytes = bytes.length + (compressed ? declaredSize(records, body) : 0);
    this.#countExpansion(expandedBytes);
    const message = { bytes, compressed, expandedBytes };
    if (!isDictionary) return message;
    return { ...message, dictionary: { id: header.long(DICTIONARY.id), isDelta: header.byte(DICTIONARY.isDelta) > 0 } };
  }

  #countExpansion(bytes: number): void {
    checkBatchSize(bytes);
    this.#expandedBytes += bytes;
    const plausible = Math.max(SUSPECT_EXPANSION.bytes, this.size * SUSPECT_EXPANSION.ratio);
    if (this.#expandedBytes <= Math.min(plausible, MAX_DECOMPRESSED_BYTES)) return;
    throw new CisternError(
      'limit_exceeded',
      'The Arrow data expands to more than a compressed upload may.',
      'Send it uncompressed, in parts, or as Parquet.',
    );
  }
}

/** Each compressed buffer starts with its full length, or with -1 when it was left as it is. */
function declaredSize(records: FlatTable, body: Buffer): number {
  let total = 0;
  for (const buffer of records.structs(RECORDS.buffers, BUFFER_SIZE)) {
    const isEmpty = buffer.readBigInt64LE(8) === 0n;
    if (!isEmpty) total += Math.max(Number(body.readBigInt64LE(Number(buffer.readBigInt64LE(0)))), 0);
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
