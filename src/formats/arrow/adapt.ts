import {
  type DataType,
  DateUnit,
  type Field,
  field,
  fixedSizeBinary,
  IntervalUnit,
  int32,
  int64,
  TimeUnit,
  Type,
} from '@uwdata/flechette';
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

/**
 * Arrow reaches DuckDB by way of Parquet, which lacks some of its types. Those travel as a plain type with the same
 * layout in memory, so that only the schema changes, and SQL gives them their meaning back.
 */
export interface Adapted {
  carrier: Field;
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

export function adaptField({ name, type, metadata }: Field, sql: string, context: Context): Adapted {
  const isUuid = metadata?.get('ARROW:extension:name') === 'arrow.uuid' && type.typeId === Type.FixedSizeBinary;
  const [carrier, restored] = isUuid ? [type, `CAST(${sql} AS UUID)`] : adaptType(type, sql, context);
  return { carrier: field(name, carrier, true), sql: restored };
}

function adaptType(type: DataType, sql: string, context: Context): [carrier: DataType, sql: string] {
  const note = (text: string): void => void context.notes.push({ column: context.column, text });
  switch (type.typeId) {
    case Type.Decimal:
      if (type.precision > MAX_DECIMAL_PRECISION) throw wideDecimalError(context.column);
      if (type.scale < 0 || type.scale > type.precision)
        throw unsupported('decimals with a scale outside their precision', context);
      return [type, sql];
    case Type.Date:
      if (type.unit === DateUnit.DAY) return [type, sql];
      if (context.keepTimeOfDay) return [int64(), `make_timestamp(${sql} * 1000)`];
      return [int64(), `DATE '1970-01-01' + CAST(${floorDivide(sql, MILLISECONDS_A_DAY)} AS INTEGER)`];
    case Type.Time:
      return type.unit === TimeUnit.SECOND ? [int32(), `TIME '00:00:00' + to_seconds(${sql})`] : [type, sql];
    case Type.Timestamp:
      if (type.timezone && !UTC.test(type.timezone)) note('instants are kept in UTC, without the name of their zone');
      if (type.unit !== TimeUnit.SECOND) return [{ ...type, timezone: type.timezone ? 'UTC' : null }, sql];
      return [int64(), `${type.timezone ? 'make_timestamptz' : 'make_timestamp'}(${sql} * 1000000)`];
    case Type.Duration:
      note(CONVERSION_NOTES.intervals);
      return [int64(), isoDuration('0', '0', `(CAST(${sql} AS HUGEINT) * ${NANOSECONDS_IN[type.unit]})`)];
    case Type.Interval:
      note(CONVERSION_NOTES.intervals);
      return adaptInterval(type.unit, sql);
    case Type.Dictionary: {
      if ('children' in type.dictionary) throw unsupported('dictionaries of nested values', context);
      const [dictionary, restored] = adaptType(type.dictionary, sql, context);
      return [{ ...type, dictionary }, restored];
    }
    case Type.RunEndEncoded: {
      const values = adaptField(type.children[1], sql, context);
      return [{ ...type, children: [type.children[0], values.carrier] }, values.sql];
    }
    case Type.List:
    case Type.LargeList:
    case Type.ListView:
    case Type.LargeListView:
    case Type.FixedSizeList: {
      // Parquet readers take some names of an element, such as `array`, for a legacy layout.
      const element = adaptField({ ...type.children[0], name: 'element' }, ITEM, context);
      return [{ ...type, children: [element.carrier] }, element.sql === ITEM ? sql : transformList(sql, element.sql)];
    }
    case Type.Map:
      return adaptMap(type, sql, context);
    case Type.Struct: {
      if (type.children.length === 0) throw unsupported('structs without fields', context);
      const { names, warnings } = uniqueNames(type.children.map(({ name }, index) => name || `field_${index + 1}`));
      if (warnings.length > 0) note(CONVERSION_NOTES.fieldsRenamed);
      const fields = type.children.map((child, index) =>
        adaptField({ ...child, name: names[index] ?? child.name }, fieldAt(sql, index), context),
      );
      const parts = fields.map((part) => ({ name: part.carrier.name, sql: part.sql }));
      const unchanged = parts.every((part, index) => part.sql === fieldAt(sql, index));
      return [{ ...type, children: fields.map(({ carrier }) => carrier) }, unchanged ? sql : rebuildRow(sql, parts)];
    }
    case Type.Union:
      throw unsupported('unions', context);
    default:
      return [type, sql];
  }
}

function adaptMap(type: DataType & { typeId: typeof Type.Map }, sql: string, context: Context): [DataType, string] {
  const entries = type.children[0].type;
  const [keyField, valueField] = entries.typeId === Type.Struct ? entries.children : [];
  if (entries.typeId !== Type.Struct || !keyField || !valueField) throw new Error('A map has no key or no value.');
  const key = adaptField({ ...keyField, name: 'key' }, ITEM_KEY, context);
  const value = adaptField({ ...valueField, name: 'value' }, ITEM_VALUE, context);
  const children = [{ ...key.carrier, nullable: false }, value.carrier];
  return [
    { ...type, children: [field('key_value', { ...entries, children }, false)] },
    key.sql === ITEM_KEY && value.sql === ITEM_VALUE ? sql : transformMap(sql, key.sql, value.sql),
  ];
}

function adaptInterval(unit: number, sql: string): [DataType, string] {
  const int32At = (offset: number): string => littleEndian(sql, offset, 4, 'INTEGER');
  if (unit === IntervalUnit.YEAR_MONTH) return [int32(), isoDuration(sql, '0', '0')];
  if (unit === IntervalUnit.DAY_TIME) {
    return [fixedSizeBinary(8), isoDuration('0', int32At(0), `(CAST(${int32At(4)} AS BIGINT) * 1000000)`)];
  }
  return [fixedSizeBinary(16), isoDuration(int32At(0), int32At(4), littleEndian(sql, 8, 8, 'BIGINT'))];
}

/** DuckDB reads a bit string as a big-endian integer. */
function littleEndian(bytes: string, offset: number, length: number, type: string): string {
  const reversed = Array.from(
    { length },
    (_, index) => `${bytes}[${offset + length - index}:${offset + length - index}]`,
  );
  return `CAST(CAST(${reversed.join(' || ')} AS BIT) AS ${type})`;
}

function unsupported(feature: string, { column }: Context): CisternError {
  return new CisternError(
    'bad_data',
    `Column "${column}" has an Arrow type that is not supported: ${feature}.`,
    'Cast the column to a plainer type, or leave it out.',
  );
}
