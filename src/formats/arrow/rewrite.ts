/** parquet-wasm is built without Arrow's codecs and misreads some dictionaries, so such batches are encoded again. */
import { Type } from 'apache-arrow/enum';
import { CompressionType } from 'apache-arrow/fb/compression-type';
import { BufferRegion, DictionaryBatch, Message, RecordBatch } from 'apache-arrow/ipc/metadata/message';
import { Binary, BinaryView, DataType, Dictionary, Utf8 } from 'apache-arrow/type';
import { decompress as decompressZstd } from 'fzstd';
import { decompressFrameSync } from 'lz4-napi';
import { frameHeader, paddingAfter } from './framing.ts';
import { type ArrowBatch, SIZE_PREFIX_BYTES } from './messages.ts';
import type { ArrowField } from './metadata.ts';

/** Neither Arrow library has a codec. Feather files from pandas and PyArrow are in LZ4, or on request in Zstandard. */
const CODECS = {
  // The declared size is not held against the file, since apache-arrow's writer gets it wrong.
  [CompressionType.LZ4_FRAME]: (bytes: Buffer) => decompressFrameSync(bytes),
  [CompressionType.ZSTD]: (bytes: Buffer, size: number) => decompressZstd(bytes, new Uint8Array(size)),
};

/** parquet-wasm traps on a dictionary of views, as Polars writes, and garbles one of fixed-size binary. */
const PLAIN_VALUES: Partial<Record<Type, DataType>> = {
  [Type.Utf8View]: new Utf8(),
  [Type.BinaryView]: new Binary(),
  [Type.FixedSizeBinary]: new Binary(),
};

export class BatchRewriter {
  /** The schema of the rewritten batches. */
  readonly fields: ArrowField[];
  /** The type of the values in each dictionary that is made plain, by its id. */
  readonly #awkward = new Map<number, DataType>();

  constructor(fields: ArrowField[]) {
    this.fields = fields.map((field) => this.#withPlainDictionaries(field));
  }

  /** The batch's bytes in a stream, in pieces. */
  async rewrite({ bytes, body, records, dictionary }: ArrowBatch): Promise<Uint8Array[]> {
    const awkward = dictionary && this.#awkward.get(dictionary.id);
    if (!records.compression() && !awkward) return [bytes];
    const { length, nodes, buffers, compression, variadicBufferCounts } = RecordBatch.decode(records);
    const contents = buffers.map((region) => readBuffer(body, region, compression?.type));
    const batch = layOut(contents, (regions) => new RecordBatch(length, nodes, regions, null, variadicBufferCounts));
    const { header, pieces } = awkward ? await makePlain(batch, awkward) : batch;
    const described = dictionary ? new DictionaryBatch(header, dictionary.id, dictionary.isDelta) : header;
    return [frameHeader({ header: Message.encode(Message.from(described, sizeOf(pieces))) }), ...pieces];
  }

  #withPlainDictionaries(field: ArrowField): ArrowField {
    const { type } = field;
    if ('nesting' in type) {
      return {
        ...field,
        type: { ...type, children: type.children.map((child) => this.#withPlainDictionaries(child)) },
      };
    }
    if (!DataType.isDictionary(type)) return field;
    const values: DataType = type.dictionary;
    const plain = PLAIN_VALUES[values.typeId];
    if (!plain) return field;
    // Text is copied as bytes.
    this.#awkward.set(type.id, DataType.isUtf8View(values) ? new BinaryView() : values);
    return { ...field, type: new Dictionary(plain, type.indices, type.id) };
  }
}

export const sizeOf = (pieces: Uint8Array[]): number => pieces.reduce((sum, { length }) => sum + length, 0);

function readBuffer(body: Buffer, { offset, length }: BufferRegion, codec?: CompressionType): Uint8Array {
  if (offset < 0 || length < 0 || offset + length > body.length) throw new Error('A buffer lies outside its batch.');
  const bytes = body.subarray(offset, offset + length);
  if (codec === undefined || length === 0) return bytes;
  const [size, content] = [Number(bytes.readBigInt64LE()), bytes.subarray(SIZE_PREFIX_BYTES)];
  if (size === -1) return content;
  return size === 0 ? new Uint8Array() : CODECS[codec](content, size);
}

interface LaidOut {
  header: RecordBatch;
  /** Of the body. */
  pieces: Uint8Array[];
}

function layOut(buffers: Uint8Array[], describe: (regions: BufferRegion[]) => RecordBatch): LaidOut {
  const regions: BufferRegion[] = [];
  const pieces: Uint8Array[] = [];
  let offset = 0;
  for (const buffer of buffers) {
    const padding = paddingAfter(buffer.length);
    regions.push(new BufferRegion(offset, buffer.length));
    pieces.push(buffer, new Uint8Array(padding));
    offset += buffer.length + padding;
  }
  return { header: describe(regions), pieces };
}

/** The same values as plain binary. */
async function makePlain({ header, pieces }: LaidOut, type: DataType): Promise<LaidOut> {
  // Slow to load, and few files need them.
  const { Vector, vectorFromArray } = await import('apache-arrow');
  const { VectorAssembler } = await import('apache-arrow/visitor/vectorassembler');
  const { VectorLoader } = await import('apache-arrow/visitor/vectorloader');
  const { length, nodes, buffers, variadicBufferCounts } = header;
  const loader = new VectorLoader(Buffer.concat(pieces), nodes, buffers, new Map(), undefined, variadicBufferCounts);
  const plain = VectorAssembler.assemble(vectorFromArray([...new Vector([loader.visit(type)])], new Binary()));
  const contents = plain.buffers.map(
    ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength),
  );
  return layOut(contents, (regions) => new RecordBatch(length, plain.nodes, regions, null));
}
