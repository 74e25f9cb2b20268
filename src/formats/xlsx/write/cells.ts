import type { ColumnType } from '../../../schema/types.ts';

/** How a type goes into cells that are not text. Values and conditions are DuckDB expressions. */
export interface TypedCell {
  value: string;
  /** Excel's number format. */
  format: string;
  /** True of a value that Excel would change, and such values in words. */
  changed?: { sql: string; values: string };
  /** True of a value that needs milliseconds in its format. */
  fractional?: string;
}

const MAX_DIGITS = 15;
const MAX_DECIMALS_SHOWN = 30;
const DAY_MICROSECONDS = 86_400_000_000;
/** Excel's number for 1970-01-01. */
const EPOCH_SERIAL = 25_569;

/** Nothing for a type that Excel has no cell for. */
export function typedCell(sql: string, type: ColumnType): TypedCell | undefined {
  switch (type.kind) {
    case 'boolean':
      return { value: `CAST(${sql} AS INTEGER)`, format: 'General' };
    case 'integer':
      return { value: sql, format: '0' };
    case 'bigint':
      return exactNumber(sql, 0);
    case 'decimal':
      return exactNumber(sql, type.scale);
    case 'real':
    case 'double': {
      // A cell is a double, so it keeps every digit of one, but it has no subnormal numbers.
      const changed = `NOT isfinite(${sql}) OR (${sql} <> 0 AND abs(${sql}::DOUBLE) < 2.2250738585072014e-308)`;
      return {
        value: sql,
        format: 'General',
        changed: { sql: changed, values: 'NaN, infinities or numbers below 2.3e-308' },
      };
    }
    case 'date':
      return {
        value: `${sql} - DATE '1970-01-01' + ${EPOCH_SERIAL}`,
        format: 'yyyy-mm-dd',
        changed: { sql: outsideCalendar(sql), values: 'dates before March 1900 or after 9999' },
      };
    case 'time':
      return {
        value: `epoch_us(${sql}) / ${DAY_MICROSECONDS}`,
        format: 'hh:mm:ss',
        changed: { sql: `epoch_us(${sql}) % 1000 <> 0 OR hour(${sql}) = 24`, values: 'microseconds or 24:00:00' },
        fractional: `epoch_us(${sql}) % 1000000 <> 0`,
      };
    case 'timestamp':
    case 'timestamptz':
      return {
        value: `(epoch_us(${sql}) + ${EPOCH_SERIAL * DAY_MICROSECONDS}) / ${DAY_MICROSECONDS}`,
        format: 'yyyy-mm-dd hh:mm:ss',
        changed: {
          sql: `${outsideCalendar(sql)} OR epoch_us(${sql}) % 1000 <> 0`,
          values: 'microseconds, or dates before March 1900 or after 9999',
        },
        fractional: `epoch_us(${sql}) % 1000000 <> 0`,
      };
    default:
      return undefined;
  }
}

function exactNumber(sql: string, scale: number): TypedCell {
  const digits = `replace(ltrim(CAST(${sql} AS VARCHAR), '-'), '.', '')`;
  return {
    value: `regexp_replace(CAST(${sql} AS VARCHAR), '^(-?)\\.', '\\10.')`,
    format: scale === 0 ? '0' : `0.${'0'.repeat(Math.min(scale, MAX_DECIMALS_SHOWN))}`,
    changed: {
      sql: `abs(${sql}::DOUBLE) >= 1e${MAX_DIGITS} OR length(trim(${digits}, '0')) > ${MAX_DIGITS}`,
      values: `numbers of more than ${MAX_DIGITS} digits`,
    },
  };
}

/** Excel counts a 29 February 1900 that never was, and programs disagree about the days before it. */
function outsideCalendar(sql: string): string {
  return `${sql} < DATE '1900-03-01' OR ${sql} >= DATE '10000-01-01'`;
}
