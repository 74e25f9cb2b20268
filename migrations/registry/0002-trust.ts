import type { ColumnDefinitionBuilder } from 'kysely';
import type { MigrationSchema } from './schema.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function addTrustTables({ createTable, text }: MigrationSchema): Promise<void> {
  await createTable('turns', (table) =>
    table
      .addColumn('token', text(24), (column) => column.primaryKey())
      .addColumn('scope', text(64), required)
      .addColumn('subject', text(64), required)
      .addColumn('lease_id', text(24), required),
  );
  await createTable('arrivals', (table) =>
    table
      .addColumn('tenant_id', text(24), required)
      .addColumn('item', text(160), required)
      .addColumn('mark', text(), required)
      .addPrimaryKeyConstraint('arrivals_key', ['tenant_id', 'item']),
  );
}
