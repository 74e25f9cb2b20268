import type { ColumnDefinitionBuilderCallback, CreateTableBuilder, Expression, Kysely } from 'kysely';

/** What a migration may do. Each step can be repeated, since not every database rolls back a change of schema. */
export interface MigrationSchema {
  createTable(name: string, define: (table: CreateTableBuilder<string>) => CreateTableBuilder<string>): Promise<void>;
  createIndex(table: string, columns: string[]): Promise<void>;
  addColumn(
    table: string,
    name: string,
    type: 'integer' | 'bigint' | Expression<unknown>,
    define?: ColumnDefinitionBuilderCallback,
  ): Promise<void>;
  renameColumn(table: string, from: string, to: string): Promise<void>;
  /** For a migration that also changes rows. It gives the tables' shapes as they are at that format. */
  rows<Tables>(): Kysely<Tables>;
  /** Text that compares byte by byte. Only text with a `length` can be part of a key. */
  text(length?: number): Expression<unknown>;
}
