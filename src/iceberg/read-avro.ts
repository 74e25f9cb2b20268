import { Readable } from 'node:stream';
import avro from 'avsc';

/** Snapshot ids pass 2^53, which avsc refuses to round. None of them is used, so here they may be. */
const LOOSE_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => Number(bytes.readBigInt64LE()),
  toBuffer: () => Buffer.alloc(8),
  fromJSON: Number,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'number',
  compare: (a: number, b: number) => Math.sign(a - b),
});

export function readAvro<Item>(bytes: Buffer): Promise<Item[]> {
  const decoder = new avro.streams.BlockDecoder({
    parseHook: (schema) => avro.Type.forSchema(schema, { registry: { long: LOOSE_LONG } }),
  });
  return Readable.from([bytes]).pipe(decoder).toArray();
}
