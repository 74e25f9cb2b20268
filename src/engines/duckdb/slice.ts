import { join } from 'node:path';
import type { Clickhouse } from '../../clickhouse/clickhouse.ts';
import { identifier, literal } from '../../clickhouse/sql.ts';
import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import { nearest } from '../../common/text.ts';
import { type Condition, conditionsOn, type Needs } from '../../guard/facts.ts';
import { newSchema } from '../../schema/fields.ts';
import type { LocalTable } from '../../schema/table.ts';
import type { LiveColumn, LiveTable } from '../engine.ts';

const TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d)(?:\.(\d{1,6}))?(?:Z|\+00(?::00)?)?)?$/;
const PARQUET = { output_format_parquet_string_as_string: 1, output_format_parquet_compression_method: 'snappy' };

/** Fetches the part of a ClickHouse table that a query can need. DuckDB still applies the whole query to it. */
export async function fetchSlice(
  clickhouse: Clickhouse,
  table: LiveTable,
  needs: Needs | undefined,
  directory: string,
  call: Call,
): Promise<LocalTable> {
  const { columns, sql } = sliceOf(table, needs);
  const path = join(directory, `${newId()}.parquet`);
  await clickhouse.toFile(sql, 'Parquet', path, call, PARQUET);
  return { columns: newSchema(columns).columns, paths: [path], byPosition: true };
}

export function sliceOf(table: LiveTable, needs: Needs | undefined): { columns: LiveColumn[]; sql: string } {
  const all = table.columns.map(({ name }) => name);
  // The nearest name comes too, so that a slip is answered with it.
  const named = needs?.names && new Set(needs.names.map((name) => nearest(name, all)));
  const needed = table.columns.filter(
    ({ name }) => !named || named.has(name) || needs?.names?.includes(name.toLowerCase()),
  );
  const columns = needed.length > 0 ? needed : table.columns.slice(0, 1);
  const conditions = [
    table.tenantKey === undefined ? 'true' : `t.tenant = ${table.tenantKey}`,
    ...conditionsOn(needs, table.name).flatMap((condition) => conditionSql(table, condition) ?? []),
  ];
  const selected = columns.map(
    ({ name, stored }, index) => `${READINGS[stored](`t.${identifier(name)}`)} AS __c${index}`,
  );
  const from = `${identifier(table.database)}.${identifier(table.table)} AS t`;
  return { columns, sql: `SELECT ${selected.join(', ')} FROM ${from} WHERE ${conditions.join(' AND ')}` };
}

const READINGS: Record<LiveColumn['stored'], (sql: string) => string> = {
  plain: (sql) => sql,
  micros: (sql) => `fromUnixTimestamp64Micro(${sql}, 'UTC')`,
  time: (sql) => `toDateTime64(${sql}, 6, 'UTC')`,
  other: (sql) => `toString(${sql})`,
};

function conditionSql({ columns }: LiveTable, { column: name, operator, values }: Condition): string | undefined {
  const column = columns.find((candidate) => candidate.name.toLowerCase() === name);
  const constants = column ? values.flatMap((value) => constantSql(column, value) ?? []) : [];
  if (!column || constants.length < values.length) return undefined;
  const subject = `t.${identifier(column.name)}`;
  return operator === '=' ? `${subject} IN (${constants.join(', ')})` : `${subject} ${operator} ${constants[0]}`;
}

/** Only where both engines are sure to compare alike. */
function constantSql({ type, stored }: LiveColumn, { kind, text }: Condition['values'][number]): string | undefined {
  if (stored === 'plain' && type.kind === 'varchar') return kind === 'text' ? literal(text) : undefined;
  if (stored === 'plain')
    return /^(bigint|integer)$/.test(type.kind) && kind === 'integer' && /^-?\d{1,18}$/.test(text) ? text : undefined;
  const [, date, clock = '00:00:00', fraction = ''] = TIME.exec(text) ?? [];
  const millis = Date.parse(`${date}T${clock}Z`);
  if (stored === 'other' || Number.isNaN(millis)) return undefined;
  const micros = BigInt(millis) * 1000n + BigInt(fraction.padEnd(6, '0'));
  return stored === 'micros' ? String(micros) : `fromUnixTimestamp64Micro(toInt64(${micros}), 'UTC')`;
}
