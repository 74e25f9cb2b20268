import type { ColumnDefinitionBuilder } from 'kysely';
import type { MigrationSchema } from './schema.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

const zeroAtFirst = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().defaultTo(0);

export async function addTrustTables(schema: MigrationSchema): Promise<void> {
  await addOperatingTables(schema);
  await addErasureTables(schema);
}

async function addOperatingTables({ createTable, addColumn, text }: MigrationSchema): Promise<void> {
  await addColumn('lineage', 'role', text(16));
  await addColumn('query_slots', 'tenant_id', text(24));
  await createTable('cancels', (table) =>
    table.addColumn('call_key', text(64), required).addColumn('created_at', 'bigint', required),
  );
  await createTable('tier_usage', (table) =>
    table.addColumn('tenant_id', text(24), (column) => column.primaryKey()).addColumn('size_bytes', 'bigint', required),
  );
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

async function addErasureTables({ createTable, createIndex, addColumn, text }: MigrationSchema): Promise<void> {
  await createTable('erasures', (table) =>
    table
      .addColumn('serial', 'bigint', (column) => column.primaryKey())
      .addColumn('tenant_id', text(24), required)
      .addColumn('sources', text(), required)
      .addColumn('created_at', 'bigint', required),
  );
  await createTable('copies', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('tenant_id', text(24), required)
      .addColumn('source', text(24), required)
      .addColumn('source_version', 'integer', required)
      .addColumn('holder', text(24), required)
      .addColumn('holder_version', 'integer', required)
      .addColumn('domain', text())
      .addColumn('copied_at', 'bigint', required),
  );
  await createIndex('copies', ['tenant_id', 'holder']);
  await createTable('backups', (table) =>
    table
      .addColumn('archive', text(64), required)
      .addColumn('id', text(40), required)
      .addColumn('created_at', 'bigint', required)
      .addPrimaryKeyConstraint('backups_key', ['archive', 'id']),
  );
  await createTable('audit_keys', (table) => table.addColumn('secret', text(64), (column) => column.primaryKey()));
  await addColumn('audit', 'hashed', 'integer', zeroAtFirst);
  await addColumn('leases', 'erasures_seen', 'bigint', zeroAtFirst);
  await addColumn('transfers', 'traced', 'integer', zeroAtFirst);
  await addColumn('versions', 'narrowed', 'integer', zeroAtFirst);
  await addColumn('datasets', 'forgotten_by', text());
}
