export type Dialect = 'duckdb' | 'trino';

export const DIALECT_NAMES: Record<Dialect, string> = { duckdb: 'DuckDB', trino: 'Trino' };
