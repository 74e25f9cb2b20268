/** The values of a filter, and the ways to read one as a ClickHouse expression. A reading that does not fit is NULL. */

import { literal } from '../../clickhouse/sql.ts';
import { shorten } from '../../common/text.ts';
import { refuse } from '../../guard/filter/refuse.ts';
import { EPOCH_UNITS, parseTime, TIME_FORMS } from '../time.ts';
import type { Bindings, Template } from './bindings.ts';

export interface Value {
  /** An attribute is `any`: each row has its own type. */
  type: 'text' | 'number' | 'truth' | 'time' | 'interval' | 'any';
  /** Text, also for a number, so that no digit is lost. A time or an interval has its own type. */
  sql: string;
  /** As written, for a constant. */
  constant?: string;
  /** An attribute's JSON, which tells 7 from "7". */
  json?: string;
  /** For a column or an attribute, as the filter has it. */
  name?: string;
}

export const NULL: Value = { type: 'any', sql: 'CAST(NULL AS Nullable(String))' };
export const NOW: Value = { type: 'time', sql: "now64(6, 'UTC')" };
export const TODAY: Value = { type: 'time', sql: "toDateTime64(toStartOfDay(now('UTC')), 6, 'UTC')" };

const NUMBER = /^-?\d+(\.\d*)?(e[+-]?\d{1,3})?$/i;
const INTERVAL = /^(\d{1,9}) *(second|minute|hour|day|week)s?$/i;
const SECONDS: Record<string, number> = { second: 1, minute: 60, hour: 3600, day: 86_400, week: 604_800 };
const COMPACT_TIME = '^(19|2[0-2])[0-9]{6}([0-9]{6})?$';
const ISO_START = '^[0-9]{4}-[0-9]{2}-[0-9]{2}($|[Tt ][0-9]{2}:)';
const HAS_YEAR = '[0-9]{4}[-/ T]|[/ ][0-9]{4}';
const LARGEST_DECIMAL = `toDecimal256('${'9'.repeat(38)}', 38)`;

/** A filter's SQL with its clock stopped. A literal has its quotes escaped, so no caller's text is taken for the clock. */
export function asOf(sql: string, milliseconds: number): string {
  const now = `fromUnixTimestamp64Micro(toInt64(${milliseconds}000), 'UTC')`;
  return sql.replaceAll(NOW.sql, now).replaceAll(TODAY.sql, `toDateTime64(toStartOfDay(${now}), 6, 'UTC')`);
}

export function constant(type: 'text' | 'number' | 'truth', text: string): Value {
  if (type === 'number' && !NUMBER.test(text)) refuse(`has "${shorten(text, 100)}" where a number is needed`);
  return { type, sql: literal(text), constant: text };
}

/** The number that a quoted constant spells, if it does. */
export function numberIn(text: string): Value | undefined {
  const digits = text.trim().replace(/^\+/, '');
  const whole = digits.replace(/^(-?)\.(?=\d)/, '$10.');
  return NUMBER.test(whole) ? constant('number', whole) : undefined;
}

export function interval(text: string): Value {
  const [, count, unit = ''] =
    INTERVAL.exec(text) ??
    refuse('has an interval that cannot be read', "Write INTERVAL '5' MINUTE, with SECOND, MINUTE, HOUR, DAY or WEEK.");
  return { type: 'interval', sql: `toIntervalSecond(${Number(count) * (SECONDS[unit.toLowerCase()] ?? 0)})` };
}

export function asText({ type, sql }: Value): string {
  if (type !== 'time' && type !== 'interval') return sql;
  const hint = "Compare times with < and >: ts >= '2026-01-31' AND ts < '2026-02-01'.";
  return refuse(`has a ${type} where text or a number is needed`, hint);
}

/** ClickHouse alone would read "-" as zero. */
const digitsOf: Template = (text) =>
  `extract(${text}, '^[+-]?(?:[0-9]+(?:[.][0-9]*)?|[.][0-9]+)(?:[eE][+-]?[0-9]+)?$')`;
const decimalOf: Template = (digits) => `toDecimal256OrNull(${digits}, 38)`;
const floatOf: Template = (digits) => `toFloat64OrNull(${digits})`;

const timeMatching = (pattern: string, text: string): string =>
  `parseDateTime64BestEffortOrNull(if(match(${text}, '${pattern}'), ${text}, ''), 6, 'UTC')`;

const versionOf: Template = (text) => {
  const parts = `nullIf(extract(${text}, '^v?([0-9]+(?:$|[.-][0-9].*))'), '')`;
  const padded = `replaceRegexpAll(${parts}, '[0-9]+', '${'0'.repeat(20)}\\\\0')`;
  return `replaceRegexpAll(${padded}, '0*([0-9]{20})', '\\\\1')`;
};

/** `time`, or where that is NULL, the text as a date in digits or a count since 1970. */
function orEpoch(time: string, text: string): string {
  const length = `position(concat(${text}, '.'), '.') - 1`;
  const units = EPOCH_UNITS.map(([most, nanos]) => `${length} <= ${most}, ${1e9 / nanos}`);
  const digits = `extract(${text}, '^[0-9]{9,19}(?:[.][0-9]+)?$')`;
  const micros = `toDecimal128OrNull(${digits}, 6) * 1000000 / multiIf(${units.join(', ')}, 1)`;
  return `coalesce(${time}, ${timeMatching(COMPACT_TIME, text)}, fromUnixTimestamp64Micro(toInt64(${micros}), 'UTC'))`;
}

export class Readings {
  readonly #bindings: Bindings;

  constructor(bindings: Bindings) {
    this.#bindings = bindings;
  }

  attribute(json: string): Value {
    return { type: 'any', sql: this.#bindings.apply((x) => `JSONExtract(${x}, 'Nullable(String)')`, json), json };
  }

  /** Exact, with 38 digits on each side of the point. */
  decimal(value: Value): string {
    return this.#of(this.#digits(value), decimalOf);
  }

  /** A number too large for a decimal is the largest, which is right beside any constant that is smaller. */
  boundedDecimal(value: Value): string {
    if (value.constant !== undefined) return this.decimal(value);
    const bound: Template = (x) => `${LARGEST_DECIMAL} * sign(${floatOf(x)})`;
    return this.#of(this.#digits(value), (x) => `coalesce(${decimalOf(x)}, ${bound(x)})`);
  }

  float(value: Value): string {
    return this.#of(this.#digits(value), floatOf);
  }

  truth(value: Value): string {
    return this.#of(value, (x) => `nullIf(transform(lower(${x}), ['true', 'false', '1', '0'], [1, 0, 1, 0], 2), 2)`);
  }

  /** Text that sorts versions part by part, with 1.10.0 after 1.9.0. It also puts a date after its year. */
  version(value: Value): string {
    return this.#of(value, versionOf);
  }

  /** As `version`, but it spends no time on a number. */
  versionUnlessNumber(value: Value): string {
    return this.#of(value, (x) => `if(isNull(${floatOf(x)}), ${versionOf(x)}, NULL)`);
  }

  isoTime(value: Value): string {
    return this.#of(value, (x) => timeMatching(ISO_START, x));
  }

  isoOrEpochTime(value: Value): string {
    return this.#of(value, (x) => orEpoch(timeMatching(ISO_START, x), x));
  }

  /** For a value that must be a time, so that forms such as "31 Jan 2026 09:00" count too. */
  time(value: Value): string {
    if (value.type === 'time') return value.sql;
    if (value.constant === undefined) return this.#of(value, (x) => orEpoch(timeMatching(HAS_YEAR, x), x));
    const isShort = value.type === 'number' && value.constant.length < 9;
    const time =
      parseTime(isShort || /^[\d.]+e/i.test(value.constant) ? Number(value.constant) : value.constant) ??
      refuse(
        `has "${shorten(value.constant, 100)}" where a time is needed`,
        `A time is ${TIME_FORMS}, or such as now() - INTERVAL '5' MINUTE.`,
      );
    return `toDateTime64(${literal(time.slice(0, -1).replace('T', ' '))}, 6, 'UTC')`;
  }

  #digits(value: Value): Value {
    return value.type === 'number' ? value : { ...value, sql: this.#of(value, digitsOf) };
  }

  #of(value: Value, template: Template): string {
    return value.constant === undefined ? this.#bindings.apply(template, asText(value)) : template(asText(value));
  }
}
