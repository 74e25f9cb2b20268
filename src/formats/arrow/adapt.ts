import { DateUnit, IntervalUnit, TimeUnit } from 'apache-arrow/enum';
import { Type } from 'apache-arrow/fb/type';
import { DataType, Dictionary, FixedSizeBinary, Int32, Int64, Timestamp } from 'apache-arrow/type';
import { CisternError } from '../../common/errors.ts';
import {
  fieldAt,
  ITEM,
  ITEM_KEY,
  ITEM_VALUE,
  rebuildRow,
  transformList,
  transformMap,
} from '../../relations/nested-sql.ts';
import type { Note } from '../../relations/notes.ts';
import { CONVERSION_NOTES } from '../../relations/notes.ts';
import { floorDivide, isoDuration } from '../../relations/temporal-sql.ts';
import { uniqueNames } from '../../schema/names.ts';
import { MAX_DECIMAL_PRECISION } from '../../schema/types.ts';
import { wideDecimalError } from '../parquet/read.ts';
import { type ArrowField, type NestedType, present } from './metadata.ts';

/**
 * Arrow reaches DuckDB by way of Parquet, which lacks some of its types. Those travel as a plain type with the same
 * layout in memory, so that only the schema changes, and SQL gives them their meaning back.
 */
export interface Adapted {
  carrier: ArrowField;
  sql: string;
}

/** The top-level column at hand, and where to note what is done to it. */
export interface Context {
  column: string;
  notes: Note[];
  /** A date64 should be a whole day, but some writers put a time of day in it. */
  keepTimeOfDay?: boolean;
}

const NANOSECONDS_IN = {
  [TimeUnit.SECOND]: 1e9,
  [TimeUnit.MILLISECOND]: 1e6,
  [TimeUnit.MICROSECOND]: 1e3,
  [TimeUnit.NANOSECOND]: 1,
};
const MILLISECONDS_A_DAY = 86_400_000;
const UTC = /^(UTC|Etc\/UTC|Z|[+-]00:?00)$/i;

export function adaptField({ name, type, metadata }: ArrowField, sql: string, context: Context): Adapted {
  const isUuid = metadata?.get('ARROW:extension:name') === 'arrow.uuid' && DataType.isFixedSizeBinary(type);
  if (isUuid) return { carrier: { name, type, nullable: true }, sql: `CAST(${sql} AS UUID)` };
  const [carrier, restored] = 'nesting' in type ? adaptNested(type, sql, context) : adaptType(type, sql, context);
  return { carrier: { name, type: carrier, nullable: true }, sql: restored };
}

function adaptType(type: DataType, sql: string, context: Context): [carrier: DataType, sql: string] {
  if (DataType.isDecimal(type)) {
    if (type.precision > MAX_DECIMAL_PRECISION) throw wideDecimalError(context.column);
    if (type.scale < 0 || type.scale > type.precision)
      throw unsupported('decimals with a scale outside their precision', context);
  }
  if (DataType.isDate(type) && type.unit === DateUnit.MILLISECOND) {
    if (context.keepTimeOfDay) return [new Int64(), `make_timestamp(${sql} * 1000)`];
    return [new Int64(), `DATE '1970-01-01' + CAST(${floorDivide(sql, MILLISECONDS_A_DAY)} AS INTEGER)`];
  }
  if (DataType.isTime(type) && type.unit === TimeUnit.SECOND) {
    return [new Int32(), `TIME '00:00:00' + to_seconds(${sql})`];
  }
  if (DataType.isTimestamp(type)) {
    const { unit, timezone } = type;
    if (timezone && !UTC.test(timezone)) note('instants are kept in UTC, without the name of their zone', context);
    if (unit !== TimeUnit.SECOND) return [new Timestamp(unit, timezone ? 'UTC' : null), sql];
    return [new Int64(), `${timezone ? 'make_timestamptz' : 'make_timestamp'}(${sql} * 1000000)`];
  }
  if (DataType.isDuration(type)) {
    note(CONVERSION_NOTES.intervals, context);
    return [new Int64(), isoDuration('0', '0', `(CAST(${sql} AS HUGEINT) * ${present(NANOSECONDS_IN[type.unit])})`)];
  }
  if (DataType.isInterval(type)) {
    note(CONVERSION_NOTES.intervals, context);
    return adaptInterval(type.unit, sql);
  }
  if (DataType.isDictionary(type)) {
    const [values, restored] = adaptType(type.dictionary, sql, context);
    return [new Dictionary(values, type.indices, type.id), restored];
  }
  return [type, sql];
}

function adaptNested(type: NestedType, sql: string, context: Context): [carrier: NestedType, sql: string] {
  if (type.inDictionary) throw unsupported('dictionaries of nested values', context);
  const [first, second] = type.children;
  switch (type.nesting) {
    case Type.Union:
      throw unsupported('unions', context);
    case Type.RunEndEncoded: {
      const values = adaptField(present(second), sql, context);
      return [{ ...type, children: [present(first), values.carrier] }, values.sql];
    }
    case Type.Map:
      return adaptMap(type, sql, context);
    case Type.Struct_:
      return adaptStruct(type, sql, context);
    default: {
      // The rest are lists. Parquet readers take some names of an element, such as `array`, for a legacy layout.
      const element = adaptField({ ...present(first), name: 'element' }, ITEM, context);
      return [{ ...type, children: [element.carrier] }, element.sql === ITEM ? sql : transformList(sql, element.sql)];
    }
  }
}

function adaptStruct(type: NestedType, sql: string, context: Context): [NestedType, string] {
  if (type.children.length === 0) throw unsupported('structs without fields', context);
  const { names, warnings } = uniqueNames(type.children.map(({ name }, index) => name || `field_${index + 1}`));
  if (warnings.length > 0) note(CONVERSION_NOTES.fieldsRenamed, context);
  const fields = type.children.map((child, index) =>
    adaptField({ ...child, name: names[index] ?? child.name }, fieldAt(sql, index), context),
  );
  const parts = fields.map((part) => ({ name: part.carrier.name, sql: part.sql }));
  const unchanged = parts.every((part, index) => part.sql === fieldAt(sql, index));
  return [{ ...type, children: fields.map(({ carrier }) => carrier) }, unchanged ? sql : rebuildRow(sql, parts)];
}

function adaptMap(type: NestedType, sql: string, context: Context): [NestedType, string] {
  const entries = present(type.children[0]).type;
  if (!('nesting' in entries) || entries.nesting !== Type.Struct_) throw new Error('A map has no key or no value.');
  const key = adaptField({ ...present(entries.children[0]), name: 'key' }, ITEM_KEY, context);
  const value = adaptField({ ...present(entries.children[1]), name: 'value' }, ITEM_VALUE, context);
  const children = [{ ...key.carrier, nullable: false }, value.carrier];
  return [
    { ...type, children: [{ name: 'key_value', type: { ...entries, children }, nullable: false }] },
    key.sql === ITEM_KEY && value.sql === ITEM_VALUE ? sql : transformMap(sql, key.sql, value.sql),
  ];
}

function adaptInterval(unit: IntervalUnit, sql: string): [DataType, string] {
  const int32At = (offset: number): string => littleEndian(sql, offset, 4, 'INTEGER');
  switch (unit) {
    case IntervalUnit.YEAR_MONTH:
      return [new Int32(), isoDuration(sql, '0', '0')];
    case IntervalUnit.DAY_TIME:
      return [new FixedSizeBinary(8), isoDuration('0', int32At(0), `(CAST(${int32At(4)} AS BIGINT) * 1000000)`)];
    case IntervalUnit.MONTH_DAY_NANO:
      return [new FixedSizeBinary(16), isoDuration(int32At(0), int32At(4), littleEndian(sql, 8, 8, 'BIGINT'))];
    default:
      throw new Error('An interval has an unknown unit.');
  }
}

/** DuckDB reads a bit string as a big-endian integer. */
function littleEndian(bytes: string, offset: number, length: number, type: string): string {
  const reversed = Array.from(
    { length },
    (_, index) => `${bytes}[${offset + length - index}:${offset + length - index}]`,
  );
  return `CAST(CAST(${reversed.join(' || ')} AS BIT) AS ${type})`;
}

function note(text: string, { column, notes }: Context): void {
  notes.push({ column, text });
}

function unsupported(feature: string, { column }: Context): CisternError {
  return new CisternError(
    'bad_data',
    `Column "${column}" has an Arrow type that is not supported: ${feature}.`,
    'Cast the column to a plainer type, or leave it out.',
  );
}
