import { literal } from '../../clickhouse/sql.ts';
import type { LiveColumn, LiveTable } from '../../engines/engine.ts';
import type { ColumnType } from '../../schema/types.ts';
import type { CatalogContext } from '../context.ts';
import { canBeReference, isPlainName } from './schemas.ts';

/** What Parquet would carry wrongly, or not at all, comes as text, and is cast if it has a type here. */
const TYPES: [clickhouse: RegExp, type: ColumnType, stored: LiveColumn['stored']][] = [
  [/^(Int(8|16|32)|UInt(8|16))$/, { kind: 'integer' }, 'plain'],
  [/^(Int64|UInt32)$/, { kind: 'bigint' }, 'plain'],
  [/^UInt64$/, { kind: 'decimal', precision: 20, scale: 0 }, 'plain'],
  [/^Float32$/, { kind: 'real' }, 'plain'],
  [/^Float64$/, { kind: 'double' }, 'plain'],
  [/^Bool$/, { kind: 'boolean' }, 'plain'],
  [/^String$/, { kind: 'varchar' }, 'plain'],
  [/^UUID$/, { kind: 'uuid' }, 'other'],
  [/^Date(32)?$/, { kind: 'date' }, 'other'],
  [/^DateTime(64\([0-6]\b|\(|$)/, { kind: 'timestamptz' }, 'time'],
];

export function referenceDatabases({ settings }: CatalogContext): string[] {
  return settings.clickhouseUrl ? settings.clickhouseShared.filter(canBeReference) : [];
}

/** The tables of the ClickHouse databases that the operator offers as reference data. */
export async function liveReferenceTables(
  context: CatalogContext,
  databases = referenceDatabases(context),
): Promise<LiveTable[]> {
  if (databases.length === 0) return [];
  const { rows } = await context.clickhouse.select<{ database: string; table: string; name: string; type: string }>(
    // Cistern's own database holds every tenant's rows.
    `SELECT database, table, name, type FROM system.columns
     WHERE database IN (${databases.map(literal).join(', ')}) AND database != currentDatabase()
     ORDER BY database, table, position`,
  );
  const tables = new Map<string, LiveTable>();
  for (const { database, table, name: column, type } of rows.filter((row) => isPlainName(row.table))) {
    const name = `${database}.${table}`;
    const known = tables.get(name) ?? { kind: 'live', name, database, table, columns: [] };
    tables.set(name, known);
    known.columns.push({ name: column, ...typeOf(type) });
  }
  return [...tables.values()];
}

function typeOf(written: string): Omit<LiveColumn, 'name'> {
  const inner = /^(?:Nullable|LowCardinality)\((.*)\)$/.exec(written)?.[1];
  if (inner) return typeOf(inner);
  const [precision = 99, scale = 0] = /^Decimal\((\d+), (\d+)\)$/.exec(written)?.slice(1).map(Number) ?? [];
  if (precision <= 38) return { type: { kind: 'decimal', precision, scale }, stored: 'plain' };
  const [, type = { kind: 'varchar' }, stored = 'other'] = TYPES.find(([pattern]) => pattern.test(written)) ?? [];
  return { type, stored };
}
