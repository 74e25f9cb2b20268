import type { ColumnStats } from '../schema/table.ts';
import type { ColumnType } from '../schema/types.ts';

type Side = 'lower' | 'upper';

/** Iceberg's default `truncate(16)`: code points of text, bytes of binary. */
const BOUND_LENGTH = 16;
const MAX_CODE_POINT = 0x10ffff;
const MILLISECONDS_A_DAY = 86_400_000;
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:\.(\d{1,6}))?(?:\+00)?)?$/;

/**
 * Turns what DuckDB's `RETURN_STATS` says of a flat column into Iceberg's terms.
 * Other engines skip files by these bounds, so one that is in any doubt is left out.
 */
export function columnStats(type: ColumnType, reported: ReadonlyMap<string, string>): ColumnStats | undefined {
  const nulls = reported.get('null_count');
  if (nulls === undefined) return undefined;
  const stats: ColumnStats = { nulls: Number(nulls) };
  const nans = reported.get('nan_count');
  if (nans !== undefined) stats.nans = Number(nans);
  // Engines disagree on where NaN sorts.
  if (reported.get('has_nan') === 'true') return stats;

  for (const [side, key] of [
    ['lower', 'min'],
    ['upper', 'max'],
  ] as const) {
    const text = reported.get(key);
    const bound = text === undefined ? undefined : encodeBound(type, text, side);
    if (bound) stats[side] = bound.toString('base64');
  }
  return stats;
}

/** The single-value binary form of the Iceberg specification, appendix D. */
export function encodeBound(type: ColumnType, text: string, side: Side): Buffer | undefined {
  switch (type.kind) {
    case 'boolean':
      return Buffer.of(text === '1' || text === 'true' ? 1 : 0);
    case 'integer':
      return int32(Number(text));
    case 'bigint':
      return int64(BigInt(text));
    case 'real':
    case 'double':
      return floatBound(type.kind, Number(text.replace('inf', 'Infinity')), side);
    case 'decimal':
      return twosComplement(BigInt(text.replace('.', '')));
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return instantBound(type.kind, text);
    case 'time':
      return instantBound('timestamp', `1970-01-01 ${text}`);
    case 'varchar':
      return textBound(text, side);
    case 'varbinary':
      return binaryBound(Buffer.from(text, 'hex'), side);
    default:
      // This includes UUIDs: Iceberg's Java library compares them as signed numbers, and other readers as bytes.
      return undefined;
  }
}

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}

function int64(value: bigint): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64LE(value);
  return bytes;
}

function floatBound(kind: 'real' | 'double', value: number, side: Side): Buffer | undefined {
  if (Number.isNaN(value)) return undefined;
  // Iceberg sorts -0.0 before 0.0, while DuckDB reports whichever it met first.
  const widestZero = side === 'lower' ? -0 : 0;
  const bound = value === 0 ? widestZero : value;
  const bytes = Buffer.alloc(kind === 'real' ? 4 : 8);
  if (kind === 'real') bytes.writeFloatLE(bound);
  else bytes.writeDoubleLE(bound);
  return bytes;
}

/** Big-endian, in as few bytes as hold the value. */
function twosComplement(value: bigint): Buffer {
  let bits = 8;
  while (BigInt.asIntN(bits, value) !== value) bits += 8;
  const hex = BigInt.asUintN(bits, value).toString(16);
  return Buffer.from(hex.padStart(bits / 4, '0'), 'hex');
}

/** Infinite dates, those before Christ and those past the year 9999 have no bound. */
function instantBound(kind: 'date' | 'timestamp' | 'timestamptz', text: string): Buffer | undefined {
  const [, day, clock = '00:00:00', fraction = ''] = DATE_AND_TIME.exec(text) ?? [];
  if (day === undefined) return undefined;
  const milliseconds = Date.parse(`${day}T${clock}Z`);
  if (kind === 'date') return int32(milliseconds / MILLISECONDS_A_DAY);
  return int64(BigInt(milliseconds) * 1000n + BigInt(fraction.padEnd(6, '0')));
}

function textBound(text: string, side: Side): Buffer | undefined {
  const codePoints = Array.from(text, (character) => character.codePointAt(0) ?? 0);
  const surrogatesSkipped = (codePoint: number): number => (codePoint === 0xd7ff ? 0xe000 : codePoint + 1);
  const bound = truncate(codePoints, side, MAX_CODE_POINT, surrogatesSkipped);
  return bound && Buffer.from(String.fromCodePoint(...bound));
}

function binaryBound(bytes: Buffer, side: Side): Buffer | undefined {
  const bound = truncate([...bytes], side, 0xff, (byte) => byte + 1);
  return bound && Buffer.from(bound);
}

/** A prefix is a lower bound as it is. It is an upper bound once its last unit that can grow has grown. */
function truncate(units: number[], side: Side, most: number, next: (unit: number) => number): number[] | undefined {
  const prefix = units.slice(0, BOUND_LENGTH);
  if (side === 'lower' || units.length <= BOUND_LENGTH) return prefix;
  const last = prefix.findLastIndex((unit) => unit < most);
  if (last === -1) return undefined;
  return prefix.slice(0, last + 1).map((unit, index) => (index === last ? next(unit) : unit));
}

/** A file from before its column was promoted has 4-byte bounds, which not every reader decodes as the wider type. */
export function boundAs(type: ColumnType, base64: string): Buffer {
  const bound = Buffer.from(base64, 'base64');
  if (bound.length !== 4 || (type.kind !== 'bigint' && type.kind !== 'double')) return bound;
  const widened = Buffer.alloc(8);
  if (type.kind === 'bigint') widened.writeBigInt64LE(BigInt(bound.readInt32LE()));
  else widened.writeDoubleLE(bound.readFloatLE());
  return widened;
}

/** Whether one bound is less than another, as SQL compares the values. */
export function isBelow(type: ColumnType, first: string, second: string): boolean {
  const [a, b] = [boundAs(type, first), boundAs(type, second)];
  switch (type.kind) {
    case 'integer':
    case 'date':
      return a.readInt32LE() < b.readInt32LE();
    case 'bigint':
    case 'time':
    case 'timestamp':
    case 'timestamptz':
      return a.readBigInt64LE() < b.readBigInt64LE();
    case 'real':
      return a.readFloatLE() < b.readFloatLE();
    case 'double':
      return a.readDoubleLE() < b.readDoubleLE();
    case 'decimal':
      return signed(a) < signed(b);
    default:
      return a.compare(b) < 0;
  }
}

function signed(bytes: Buffer): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString('hex')}`));
}
