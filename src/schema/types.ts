import { quoteName } from '../common/sql.ts';

/** The one table of type names: Cistern's own, DuckDB's, Trino's and Iceberg's. */
export const PRIMITIVES = {
  boolean: { name: 'boolean', duckdb: 'BOOLEAN', trino: 'boolean', iceberg: 'boolean' },
  integer: { name: 'integer', duckdb: 'INTEGER', trino: 'integer', iceberg: 'int' },
  bigint: { name: 'bigint', duckdb: 'BIGINT', trino: 'bigint', iceberg: 'long' },
  real: { name: 'real', duckdb: 'FLOAT', trino: 'real', iceberg: 'float' },
  double: { name: 'double', duckdb: 'DOUBLE', trino: 'double', iceberg: 'double' },
  varchar: { name: 'varchar', duckdb: 'VARCHAR', trino: 'varchar', iceberg: 'string' },
  varbinary: { name: 'varbinary', duckdb: 'BLOB', trino: 'varbinary', iceberg: 'binary' },
  uuid: { name: 'uuid', duckdb: 'UUID', trino: 'uuid', iceberg: 'uuid' },
  date: { name: 'date', duckdb: 'DATE', trino: 'date', iceberg: 'date' },
  time: { name: 'time', duckdb: 'TIME', trino: 'time(6)', iceberg: 'time' },
  timestamp: { name: 'timestamp', duckdb: 'TIMESTAMP', trino: 'timestamp(6)', iceberg: 'timestamp' },
  timestamptz: {
    name: 'timestamp with time zone',
    duckdb: 'TIMESTAMPTZ',
    trino: 'timestamp(6) with time zone',
    iceberg: 'timestamptz',
  },
  // Only nulls so far. It is stored and shown as text until an append brings a value that decides its type.
  unknown: { name: 'varchar', duckdb: 'VARCHAR', trino: 'varchar', iceberg: 'string' },
} as const;

export type PrimitiveKind = keyof typeof PRIMITIVES;

/** A type that a dataset can store. */
export type ColumnType =
  | { kind: PrimitiveKind }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'array'; element: ColumnType }
  | { kind: 'map'; key: ColumnType; value: ColumnType }
  | { kind: 'row'; fields: Column[] };

export interface Column {
  name: string;
  type: ColumnType;
}

export const MAX_DECIMAL_PRECISION = 38;

/** The spelling that callers see, the same on every engine. */
export function typeName(type: ColumnType): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'array':
      return `array(${typeName(type.element)})`;
    case 'map':
      return `map(${typeName(type.key)},${typeName(type.value)})`;
    case 'row':
      return rowTypeName(type.fields.map((field) => [field.name, typeName(field.type)]));
    default:
      return PRIMITIVES[type.kind].name;
  }
}

export function rowTypeName(fields: [name: string, type: string][]): string {
  const spelled = fields.map(([name, type]) => `${/^[a-z_]\w*$/i.test(name) ? name : quoteName(name)} ${type}`);
  return `row(${spelled.join(', ')})`;
}

export function duckdbType(type: ColumnType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'array':
      return `${duckdbType(type.element)}[]`;
    case 'map':
      return `MAP(${duckdbType(type.key)}, ${duckdbType(type.value)})`;
    case 'row':
      return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${duckdbType(field.type)}`).join(', ')})`;
    default:
      return PRIMITIVES[type.kind].duckdb;
  }
}

/** The parts of a nested type, under the names that Parquet and Iceberg give them. None for a flat type. */
export function childrenOf(type: ColumnType): Column[] {
  switch (type.kind) {
    case 'array':
      return [{ name: 'element', type: type.element }];
    case 'map':
      return [
        { name: 'key', type: type.key },
        { name: 'value', type: type.value },
      ];
    case 'row':
      return type.fields;
    default:
      return [];
  }
}
