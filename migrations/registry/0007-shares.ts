import type { ColumnDefinitionBuilder } from 'kysely';
import type { MigrationSchema } from './schema.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

/** Stores what one tenant lets another read of a dataset. */
export async function addShares({ createIndex, createTable, text }: MigrationSchema): Promise<void> {
  await createTable('shares', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('tenant_id', text(24), required)
      .addColumn('dataset_id', text(24), required)
      .addColumn('reader', text(255), required)
      .addColumn('terms', text())
      .addColumn('mirrors', text(), required)
      .addColumn('erasures', 'integer', required)
      .addColumn('problem', text())
      .addColumn('created_at', 'bigint', required),
  );
  await createIndex('shares', ['dataset_id']);
  await createIndex('shares', ['reader']);
}
