/**
 * One table of a FlatBuffer, for the few fields that cut an IPC file into messages. Arrow libraries either need the
 * whole file in memory or stop at types that they do not know. A position outside the bytes throws a RangeError.
 */
export class FlatTable {
  readonly #bytes: Buffer;
  readonly #start: number;

  constructor(bytes: Buffer, start = bytes.readUInt32LE(0)) {
    this.#bytes = bytes;
    this.#start = start;
  }

  byte(field: number): number {
    const position = this.#position(field);
    return position === undefined ? 0 : this.#bytes.readUInt8(position);
  }

  long(field: number): number {
    const position = this.#position(field);
    return position === undefined ? 0 : Number(this.#bytes.readBigInt64LE(position));
  }

  table(field: number): FlatTable | undefined {
    const target = this.#target(field);
    return target === undefined ? undefined : new FlatTable(this.#bytes, target);
  }

  /** The bytes of each item in a vector of structs. */
  *structs(field: number, size: number): Generator<Buffer> {
    const target = this.#target(field);
    if (target === undefined) return;
    for (let index = 0; index < this.#bytes.readUInt32LE(target); index += 1) {
      const start = target + 4 + index * size;
      yield this.#bytes.subarray(start, start + size);
    }
  }

  /** Makes a vector empty, in place. */
  clear(field: number): void {
    const target = this.#target(field);
    if (target !== undefined) this.#bytes.writeUInt32LE(0, target);
  }

  #target(field: number): number | undefined {
    const position = this.#position(field);
    return position === undefined ? undefined : position + this.#bytes.readUInt32LE(position);
  }

  #position(field: number): number | undefined {
    const vtable = this.#start - this.#bytes.readInt32LE(this.#start);
    const slot = 4 + field * 2;
    const offset = slot < this.#bytes.readUInt16LE(vtable) ? this.#bytes.readUInt16LE(vtable + slot) : 0;
    return offset === 0 ? undefined : this.#start + offset;
  }
}
