import {
  type Batch,
  binary,
  type Column,
  CompressionType,
  columnFromArray,
  type DataType,
  setCompressionCodec,
  type Table,
  Type,
  tableFromIPC,
  tableToIPC,
  utf8,
} from '@uwdata/flechette';
import { decompress as decompressZstd } from 'fzstd';
import { decompressFrameSync } from 'lz4-napi';

/** What flechette's batches have, by their type, beyond the class that it exports. */
interface AnyBatch extends Batch<unknown> {
  dictionary?: Column<unknown>;
  setDictionary?(dictionary: Column<unknown>): void;
}

/** parquet-wasm traps on a dictionary of views, as Polars writes, and garbles one of fixed-size binary. */
const PLAIN_VALUES: Partial<Record<DataType['typeId'], () => DataType>> = {
  [Type.Utf8View]: utf8,
  [Type.BinaryView]: binary,
  [Type.FixedSizeBinary]: binary,
};

export function hasAwkwardDictionary(type: DataType): boolean {
  if (type.typeId === Type.Dictionary) return type.dictionary.typeId in PLAIN_VALUES;
  return 'children' in type && type.children.some((child) => hasAwkwardDictionary(child.type));
}

/**
 * Encodes a stream again as parquet-wasm can read it: uncompressed, since it is built without Arrow's codecs, and
 * with plain dictionaries. All the batches must share their dictionaries, because only the first one's are written.
 */
export function rewriteStream(pieces: Uint8Array[]): Uint8Array {
  const encode = (): never => {
    throw new Error('Arrow is only ever decompressed here.');
  };
  setCompressionCodec(CompressionType.LZ4_FRAME, {
    encode,
    decode: (bytes) => decompressFrameSync(Buffer.from(bytes)),
  });
  setCompressionCodec(CompressionType.ZSTD, {
    encode,
    decode: (bytes, size) => decompressZstd(bytes, new Uint8Array(size)),
  });
  const table = tableFromIPC(pieces);
  for (const [index, { type }] of table.schema.fields.entries()) {
    makeDictionariesPlain(type, table.getChildAt(index).data[0]);
  }
  return encodeStream(table);
}

export function encodeStream(table: Table): Uint8Array {
  return tableToIPC(table, { format: 'stream' }) ?? new Uint8Array();
}

function makeDictionariesPlain(type: DataType, batch: AnyBatch | undefined): void {
  if ('children' in type) {
    for (const [index, child] of type.children.entries()) makeDictionariesPlain(child.type, batch?.children[index]);
  }
  if (type.typeId !== Type.Dictionary) return;
  const plain = PLAIN_VALUES[type.dictionary.typeId]?.();
  if (!plain) return;
  const values = columnFromArray(Array.from(batch?.dictionary ?? []), plain);
  type.dictionary = values.type;
  batch?.setDictionary?.(values);
}
