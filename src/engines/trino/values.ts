import { EXACT_NUMBER, isExactNumber, type Json } from '../../common/json.ts';
import { rowTypeName } from '../../schema/types.ts';
import {
  doubleJson,
  durationText,
  epochDays,
  fractionText,
  integerJson,
  realJson,
  timestampText,
  timeText,
  withinDay,
} from '../../schema/values.ts';
import { infinityText } from './infinity.ts';
import type { TrinoType } from './wire.ts';

/** Trino sends such a value as a local time, which can name two instants. The query must give it in UTC instead. */
export class NamedZone extends Error {}

const SAME_NAMES = /^(boolean|integer|bigint|real|double|varbinary|uuid|date|time|timestamp( with time zone)?|json)$/;
const DATE_TIME = /^(?:([+-]?\d+)-(\d\d)-(\d\d))? ?(?:(\d\d):(\d\d):(\d\d)(?:\.(\d+))?)? ?(.*)$/;
const NANOS_PER_SECOND = 1_000_000_000n;

export function previewTypeName({ base, sizes, parts }: TrinoType): string {
  const inner = parts.map(({ type }) => previewTypeName(type));
  if (base === 'row') {
    return parts.every(({ name }) => name !== undefined)
      ? rowTypeName(parts.map(({ name = '' }, index) => [name, inner[index] ?? '']))
      : `row(${inner.join(', ')})`;
  }
  if (base === 'array' || base === 'map') return `${base}(${inner.join()})`;
  if (base === 'decimal') return `decimal(${sizes.join()})`;
  if (base === 'tinyint' || base === 'smallint') return 'integer';
  if (base === 'time with time zone') return 'time';
  if (base.startsWith('interval')) return 'interval';
  return SAME_NAMES.test(base) ? base : 'varchar';
}

/** A value of Trino's protocol in the contract's spelling. */
export function valueJson(value: unknown, type: TrinoType): Json {
  if (value === null) return null;
  const [first, second] = type.parts.map((part) => part.type) as [TrinoType, TrinoType];
  switch (type.base) {
    case 'array':
      return (value as unknown[]).map((item) => valueJson(item, first));
    case 'map':
      return Object.fromEntries(
        Object.entries(value as object).map(([key, item]) => [keyText(key, first), valueJson(item, second)]),
      );
    case 'row': {
      const items = type.parts.map((part, index) => valueJson((value as unknown[])[index], part.type));
      const named = type.parts.every(({ name }) => name !== undefined);
      return named ? Object.fromEntries(type.parts.map(({ name }, index) => [name, items[index]])) : items;
    }
    default:
      return flatJson(isExactNumber(value) ? value[EXACT_NUMBER] : (value as Json), type);
  }
}

function keyText(key: string, type: TrinoType): string {
  return type.parts.length > 0 ? key : String(flatJson(key, type));
}

function flatJson(value: Json, { base, farIsInfinite }: TrinoType): Json {
  if (base === 'bigint') return typeof value === 'number' ? value : integerJson(BigInt(String(value)));
  if (base === 'double') return doubleJson(Number(value));
  if (base === 'real') return realJson(Number(value));
  if (base === 'date' || base.startsWith('time')) return temporalText(String(value), farIsInfinite);
  if (base.startsWith('interval')) return intervalText(String(value));
  return value;
}

function temporalText(text: string, farIsInfinite?: boolean): string {
  const [, year, month, day, hour, minute = 0, second = 0, digits = '', zone = ''] = DATE_TIME.exec(text) ?? [];
  const days = year === undefined ? 0 : epochDays(Number(year), Number(month), Number(day));
  const seconds = days * 86_400 + Number(hour ?? 0) * 3600 + Number(minute) * 60 + Number(second) - offsetOf(zone);
  const nanos = BigInt(seconds) * NANOS_PER_SECOND;
  const micros = hour === undefined ? undefined : nanos / 1000n + BigInt(digits.padEnd(6, '0').slice(0, 6));
  const infinity = infinityText(days, micros, farIsInfinite);
  if (infinity) return infinity;
  const whole = year === undefined ? timeText(withinDay(nanos)) : timestampText(nanos);
  return hour === undefined ? whole.replace(/T.*/, '') : whole + fractionText(digits) + (zone && 'Z');
}

function offsetOf(zone: string): number {
  if (zone === '' || zone === 'UTC') return 0;
  const [, sign, hours, minutes] = /^([+-])(\d\d):(\d\d)$/.exec(zone) ?? [];
  if (sign === undefined) throw new NamedZone();
  return Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60);
}

/** `-1-2` is years and months, and `-3 04:05:06.700` is days and a time. The sign covers all of it. */
function intervalText(text: string): string {
  const sign = text.startsWith('-') ? -1 : 1;
  const [lead = 0, next = 0, minutes, seconds = 0, millis = 0] = (text.match(/\d+/g) ?? []).map(Number);
  if (minutes === undefined) return durationText(sign * (lead * 12 + next), 0, 0n);
  return durationText(0, sign * lead, BigInt(sign * (((next * 60 + minutes) * 60 + seconds) * 1000 + millis)) * 1000n);
}
