import * as duckdb from '@duckdb/node-api';
import { type DuckDBType, type DuckDBValue, DuckDBTypeId as Id } from '@duckdb/node-api';
import type { Json } from '../../common/json.ts';
import { PRIMITIVES, rowTypeName } from '../../schema/types.ts';
import {
  dateText,
  doubleJson,
  durationText,
  integerJson,
  realJson,
  timestampText,
  timeText,
  withinDay,
} from '../../schema/values.ts';

const FLAT_TYPES: [name: string, ids: Id[]][] = [
  ['boolean', [Id.BOOLEAN]],
  ['integer', [Id.TINYINT, Id.SMALLINT, Id.INTEGER, Id.UTINYINT, Id.USMALLINT]],
  ['bigint', [Id.BIGINT, Id.UINTEGER, Id.UBIGINT, Id.HUGEINT, Id.UHUGEINT, Id.BIGNUM]],
  ['real', [Id.FLOAT]],
  ['double', [Id.DOUBLE]],
  ['varbinary', [Id.BLOB, Id.GEOMETRY]],
  ['uuid', [Id.UUID]],
  ['date', [Id.DATE]],
  ['time', [Id.TIME, Id.TIME_NS, Id.TIME_TZ]],
  ['timestamp', [Id.TIMESTAMP, Id.TIMESTAMP_S, Id.TIMESTAMP_MS, Id.TIMESTAMP_NS]],
  [PRIMITIVES.timestamptz.name, [Id.TIMESTAMP_TZ, Id.TIMESTAMP_TZ_NS]],
  ['interval', [Id.INTERVAL]],
  ['json', [Id.VARIANT, Id.UNION]],
];

export function previewTypeName(type: DuckDBType): string {
  if (type.typeId === Id.STRUCT && type.isTuple) return `row(${type.entryTypes.map(previewTypeName).join(', ')})`;
  switch (type.typeId) {
    case Id.DECIMAL:
      return `decimal(${type.width},${type.scale})`;
    case Id.LIST:
    case Id.ARRAY:
      return `array(${previewTypeName(type.valueType)})`;
    case Id.MAP:
      return `map(${previewTypeName(type.keyType)},${previewTypeName(type.valueType)})`;
    case Id.STRUCT: {
      const types = type.entryTypes.map(previewTypeName);
      if (type.isTuple) return `row(${types.join(', ')})`;
      return rowTypeName(types.map((name, index) => [type.entryNames[index] ?? '', name]));
    }
    default:
      if (type.alias === 'JSON') return 'json';
      return FLAT_TYPES.find(([, ids]) => ids.includes(type.typeId))?.[0] ?? 'varchar';
  }
}

/** A value in the contract's JSON spelling. Only floats need `type`: it tells a real from a double. */
export function valueJson(value: DuckDBValue, type?: DuckDBType): Json {
  if (typeof value === 'bigint') return integerJson(value);
  if (typeof value === 'number') return type?.typeId === Id.FLOAT ? realJson(value) : doubleJson(value);
  if (value === null || typeof value !== 'object') return value;
  if (value instanceof duckdb.DuckDBBlobValue || value instanceof duckdb.DuckDBGeometryValue) {
    return Buffer.from(value.bytes).toString('base64');
  }
  return nestedJson(value, type) ?? temporalText(value) ?? scalarJson(value);
}

function scalarJson(value: DuckDBValue): Json {
  if (value instanceof duckdb.DuckDBVariantValue) return valueJson(value.value, value.type);
  if (value instanceof duckdb.DuckDBUnionValue) return valueJson(value.value);
  return String(value);
}

function nestedJson(value: DuckDBValue, type?: DuckDBType): Json | undefined {
  const inner = type && 'valueType' in type ? type.valueType : undefined;
  const fields = type && 'entryTypes' in type ? type : undefined;
  if (value instanceof duckdb.DuckDBListValue || value instanceof duckdb.DuckDBArrayValue) {
    return value.items.map((item) => valueJson(item, inner));
  }
  if (value instanceof duckdb.DuckDBTupleValue) {
    return value.items.map((item, index) => valueJson(item, fields?.entryTypes[index]));
  }
  if (value instanceof duckdb.DuckDBStructValue) {
    const typeOf = (name: string): DuckDBType | undefined => fields?.entryTypes[fields.entryNames.indexOf(name)];
    return Object.fromEntries(
      Object.entries(value.entries).map(([name, entry]) => [name, valueJson(entry, typeOf(name))]),
    );
  }
  if (value instanceof duckdb.DuckDBMapValue) {
    const keyType = type instanceof duckdb.DuckDBMapType ? type.keyType : undefined;
    return Object.fromEntries(
      value.entries.map((entry) => {
        const key = valueJson(entry.key, keyType);
        return [typeof key === 'string' ? key : JSON.stringify(key), valueJson(entry.value, inner)];
      }),
    );
  }
  return undefined;
}

function temporalText(value: DuckDBValue): string | undefined {
  if (value instanceof duckdb.DuckDBDateValue) return value.isFinite ? dateText(value.days) : infinity(value.days);
  if (value instanceof duckdb.DuckDBTimeValue) return timeText(value.micros * 1000n);
  if (value instanceof duckdb.DuckDBTimeNSValue) return timeText(value.nanos);
  if (value instanceof duckdb.DuckDBTimeTZValue) {
    return `${timeText(withinDay((value.micros - BigInt(value.offset) * 1_000_000n) * 1000n))}Z`;
  }
  if (value instanceof duckdb.DuckDBIntervalValue) return durationText(value.months, value.days, value.micros);
  if (value instanceof duckdb.DuckDBTimestampValue) return instant(value.micros, 1000n);
  if (value instanceof duckdb.DuckDBTimestampSecondsValue) return instant(value.seconds, 1_000_000_000n);
  if (value instanceof duckdb.DuckDBTimestampMillisecondsValue) return instant(value.millis, 1_000_000n);
  if (value instanceof duckdb.DuckDBTimestampNanosecondsValue) return instant(value.nanos, 1n);
  if (value instanceof duckdb.DuckDBTimestampTZValue) return instant(value.micros, 1000n, 'Z');
  if (value instanceof duckdb.DuckDBTimestampTZNanosecondsValue) return instant(value.nanos, 1n, 'Z');
  return undefined;
}

const INFINITE_TICKS = 2n ** 63n - 1n;

function instant(ticks: bigint, nanosPerTick: bigint, zone = ''): string {
  if (ticks === INFINITE_TICKS || ticks === -INFINITE_TICKS) return infinity(ticks);
  return timestampText(ticks * nanosPerTick) + zone;
}

function infinity(sign: number | bigint): string {
  return sign > 0 ? 'Infinity' : '-Infinity';
}
