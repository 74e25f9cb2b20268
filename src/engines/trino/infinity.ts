/**
 * Trino has no infinite time. DuckDB stores one as the last or first value of its type, which Trino can at best pass
 * through: adding a day wraps around, and a time with a zone cannot be read at all. So a query that uses one runs on
 * copies, in which one far day stands for infinity in all three types.
 */
import { quoteText } from '../../common/sql.ts';
import { type Column, type ColumnType, childrenOf, duckdbType } from '../../schema/types.ts';

const LAST_DAY = 2 ** 31 - 1;
const LAST_MICROSECOND = 2n ** 63n - 1n;

/** Trino's zoned times end near the year 70,000. With room on either side, infinity plus an interval is still infinity. */
const [FAR_DAYS, FINITE_DAYS] = [23_000_000, 21_000_000];

export const INFINITE_KINDS = ['date', 'timestamp', 'timestamptz'];

export function canBeInfinite(columns: Column[]): boolean {
  return columns.some(({ type }) => INFINITE_KINDS.includes(type.kind) || canBeInfinite(childrenOf(type)));
}

/** The contract's spelling, if a value is infinite. A date has no `micros`. */
export function infinityText(days: number, micros: bigint | undefined, farIsInfinite = false): string | undefined {
  const isLast = micros === undefined ? Math.abs(days) === LAST_DAY : isLastMicrosecond(micros);
  if (!isLast && !(farIsInfinite && Math.abs(days) > FINITE_DAYS)) return undefined;
  return days > 0 ? 'Infinity' : '-Infinity';
}

/** For a date or a timestamp in Iceberg's binary form. */
export function isLastBound(bound: Buffer): boolean {
  return bound.length === 4 ? Math.abs(bound.readInt32LE()) === LAST_DAY : isLastMicrosecond(bound.readBigInt64LE());
}

function isLastMicrosecond(micros: bigint): boolean {
  return micros >= LAST_MICROSECOND || micros <= -LAST_MICROSECOND;
}

/** DuckDB SQL for a flat value in a copy. */
export function toFarSql(sql: string, type: ColumnType): string {
  if (!INFINITE_KINDS.includes(type.kind)) return sql;
  const refusal = quoteText('Trino cannot read a time that is more than 57,000 years away: ');
  return `CASE WHEN isinf(${sql}) THEN if(${sql} > ${daySql(0, type)}, ${daySql(FAR_DAYS, type)}, ${daySql(-FAR_DAYS, type)})
    WHEN ${isFarSql(sql, type)} THEN error(${refusal} || CAST(${sql} AS VARCHAR)) ELSE ${sql} END`;
}

/** DuckDB SQL for a flat value that Trino made from copies. */
export function fromFarSql(sql: string, type: ColumnType): string {
  if (!INFINITE_KINDS.includes(type.kind)) return sql;
  const infinity = `CAST(if(${sql} > ${daySql(0, type)}, 'infinity', '-infinity') AS ${duckdbType(type)})`;
  return `CASE WHEN ${isFarSql(sql, type)} THEN ${infinity} ELSE ${sql} END`;
}

function isFarSql(sql: string, type: ColumnType): string {
  return `(${sql} >= ${daySql(FINITE_DAYS + 1, type)} OR ${sql} < ${daySql(-FINITE_DAYS, type)})`;
}

function daySql(days: number, type: ColumnType): string {
  const micros = `${BigInt(days) * 86_400_000_000n}::BIGINT`;
  // A cast to a time with a zone would go by another calendar.
  return type.kind === 'timestamptz'
    ? `make_timestamptz(${micros})`
    : `CAST(make_timestamp(${micros}) AS ${duckdbType(type)})`;
}
