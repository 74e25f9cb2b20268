import type { FileHandle } from 'node:fs/promises';
import thrift from 'thrift';

/** A Parquet footer is a Thrift structure. It is kept by field number, so that what is not changed passes through as it is. */

export type Struct = Map<number, { type: thrift.Thrift.Type; value: Value }>;

type Value = Struct | { itemType: thrift.Thrift.Type; items: Value[] } | Buffer | number | boolean;

export const MAGIC = Buffer.from('PAR1');
const LENGTH_BYTES = 4;
const { Type } = thrift.Thrift;

export async function readFooter(file: FileHandle, sizeBytes: number): Promise<Struct> {
  const end = sizeBytes - LENGTH_BYTES - MAGIC.length;
  const length = (await file.read(Buffer.alloc(LENGTH_BYTES), 0, LENGTH_BYTES, end)).buffer.readUInt32LE();
  const { buffer } = await file.read(Buffer.alloc(length), 0, length, end - length);
  return read(new thrift.TCompactProtocol(new thrift.TFramedTransport(buffer)), Type.STRUCT) as Struct;
}

/** All that follows a file's data. */
export function encodeFooter(footer: Struct): Buffer {
  const parts: Buffer[] = [];
  const transport = new thrift.TBufferedTransport(Buffer.alloc(0), (bytes) => bytes && parts.push(bytes));
  write(new thrift.TCompactProtocol(transport), Type.STRUCT, footer);
  transport.flush();
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(parts.reduce((sum, part) => sum + part.length, 0));
  return Buffer.concat([...parts, length, MAGIC]);
}

export function numberAt(struct: Struct, field: number): number | undefined {
  return struct.get(field)?.value as number | undefined;
}

export function structAt(struct: Struct, field: number): Struct {
  return struct.get(field)?.value as Struct;
}

export function structsAt(struct: Struct, field: number): Struct[] {
  return (struct.get(field)?.value as { items: Struct[] } | undefined)?.items ?? [];
}

/** Changes a field, if the structure has it. */
export function change(struct: Struct, field: number, value: number | Struct[]): void {
  const entry = struct.get(field);
  if (entry) entry.value = Array.isArray(value) ? { itemType: Type.STRUCT, items: value } : value;
}

function read(input: thrift.TCompactProtocol, type: thrift.Thrift.Type): Value {
  switch (type) {
    case Type.STRUCT: {
      const struct: Struct = new Map();
      input.readStructBegin();
      for (let field = input.readFieldBegin(); field.ftype !== Type.STOP; field = input.readFieldBegin()) {
        struct.set(field.fid, { type: field.ftype, value: read(input, field.ftype) });
      }
      input.readStructEnd();
      return struct;
    }
    case Type.LIST: {
      const { etype: itemType, size } = input.readListBegin();
      return { itemType, items: Array.from({ length: size }, () => read(input, itemType)) };
    }
    case Type.STRING:
      return input.readBinary();
    case Type.BOOL:
      return input.readBool();
    case Type.BYTE:
      return input.readByte();
    case Type.I16:
    case Type.I32:
      return input.readI32();
    case Type.I64:
      return Number(input.readI64());
    default:
      throw new Error(`A Parquet footer holds a value of Thrift type ${type}.`);
  }
}

function write(output: thrift.TCompactProtocol, type: thrift.Thrift.Type, value: Value): void {
  if (value instanceof Map) {
    output.writeStructBegin('');
    for (const [field, entry] of value) {
      output.writeFieldBegin('', entry.type, field);
      write(output, entry.type, entry.value);
    }
    output.writeFieldStop();
    output.writeStructEnd();
  } else if (Buffer.isBuffer(value)) output.writeBinary(value);
  else if (typeof value === 'object') {
    output.writeListBegin(value.itemType, value.items.length);
    for (const item of value.items) write(output, value.itemType, item);
  } else if (typeof value === 'boolean') output.writeBool(value);
  else if (type === Type.BYTE) output.writeByte(value);
  else if (type === Type.I64) output.writeI64(value);
  else output.writeI32(value);
}
