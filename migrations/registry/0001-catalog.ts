import type { ColumnDefinitionBuilder, CreateTableBuilder } from 'kysely';
import type { MigrationSchema } from './schema.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function createCatalog(schema: MigrationSchema): Promise<void> {
  await createOwnTables(schema);
  await createHistoryTables(schema);
  await createUpkeepTables(schema);
  await createIcebergTables(schema);
}

async function createOwnTables({ createTable, createIndex, text }: MigrationSchema): Promise<void> {
  await createTable('meta', (table) =>
    table.addColumn('name', text(64), (column) => column.primaryKey()).addColumn('value', text(), required),
  );
  await createTable('tenants', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('name', text(255), (column) => column.notNull().unique())
      .addColumn('revision', 'bigint', required)
      .addColumn('created_at', 'bigint', required),
  );
  await createTable('leases', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('horizon', 'bigint', required)
      .addColumn('sole', 'integer', required)
      .addColumn('expires_at', 'bigint', required),
  );
  await createTable('query_slots', (table) =>
    table
      .addColumn('slot', 'integer', (column) => column.primaryKey())
      .addColumn('token', text(24), required)
      .addColumn('lease_id', text(24), required)
      .addColumn('claimed_at', 'bigint', required),
  );
  await createTable('receipts', (table) =>
    table
      .addColumn('tenant_id', text(24), required)
      .addColumn('key_hash', text(64), required)
      .addColumn('request_hash', text(64), required)
      .addColumn('reply', text(), required)
      .addColumn('created_at', 'bigint', required)
      .addPrimaryKeyConstraint('receipts_key', ['tenant_id', 'key_hash']),
  );
  await createTable('transfers', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('tenant_id', text(24), required)
      .addColumn('kind', text(16), required)
      .addColumn('store_key', text(255), required)
      .addColumn('dataset_ids', text(), required)
      .addColumn('details', text())
      .addColumn('expires_at', 'bigint', required),
  );
  await createIndex('transfers', ['tenant_id']);
  await createTable('tier_tables', (table) =>
    table
      .addColumn('tenant_id', text(24), required)
      .addColumn('name', text(16), required)
      .addColumn('created_at', 'bigint', required)
      .addColumn('updated_at', 'bigint', required)
      .addPrimaryKeyConstraint('tier_tables_key', ['tenant_id', 'name']),
  );
}

async function createHistoryTables({ createTable, createIndex, text }: MigrationSchema): Promise<void> {
  await createTable('datasets', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('tenant_id', text(24), required)
      .addColumn('name', text(160), required)
      .addColumn('live_name', text(160))
      .addColumn('version', 'integer', required)
      .addColumn('tags', text(), required)
      .addColumn('description', text())
      .addColumn('column_descriptions', text(), required)
      .addColumn('search_text', text(), required)
      .addColumn('stale', 'integer', required)
      .addColumn('created_at', 'bigint', required)
      .addColumn('updated_at', 'bigint', required)
      .addColumn('forgotten_at', 'bigint')
      .addColumn('expires_at', 'bigint')
      .addUniqueConstraint('datasets_live_name', ['tenant_id', 'live_name']),
  );
  await createIndex('datasets', ['tenant_id', 'name']);
  await createTable('versions', (table) =>
    table
      .addColumn('dataset_id', text(24), required)
      .addColumn('version', 'integer', required)
      .addColumn('operation', text(16), required)
      .addColumn('subject', text(), required)
      .addColumn('source', text(16), required)
      .addColumn('source_ref', text())
      .addColumn('producing_sql', text())
      .addColumn('dialect', text(16))
      .addColumn('reproducible', 'integer', required)
      .addColumn('column_types', text(), required)
      .addColumn('row_count', 'bigint', required)
      .addColumn('size_bytes', 'bigint', required)
      .addColumn('file_count', 'integer', required)
      .addColumn('table_start', 'integer', required)
      .addColumn('metadata_key', text(255), required)
      .addColumn('created_at', 'bigint', required)
      .addColumn('superseded_at', 'bigint')
      .addPrimaryKeyConstraint('versions_key', ['dataset_id', 'version']),
  );
  await createIndex('versions', ['superseded_at']);
  await createTable('data_files', (table) =>
    table
      .addColumn('dataset_id', text(24), required)
      .addColumn('first_version', 'integer', required)
      .addColumn('last_version', 'integer', required)
      .addColumn('ordinal', 'integer', required)
      .addColumn('store_key', text(255), required)
      .addColumn('row_count', 'bigint', required)
      .addColumn('size_bytes', 'bigint', required)
      .addColumn('stats', text(), required)
      .addPrimaryKeyConstraint('data_files_key', ['dataset_id', 'first_version', 'ordinal']),
  );
  await createIndex('data_files', ['dataset_id', 'last_version']);
  await createTable('lineage', (table) =>
    table
      .addColumn('child_id', text(24), required)
      .addColumn('child_version', 'integer', required)
      .addColumn('ordinal', 'integer', required)
      .addColumn('written_name', text(320), required)
      .addColumn('parent_id', text(24))
      .addColumn('parent_version', 'integer')
      .addColumn('pinned', 'integer', required)
      .addPrimaryKeyConstraint('lineage_key', ['child_id', 'child_version', 'ordinal']),
  );
  await createIndex('lineage', ['parent_id']);
}

async function createUpkeepTables({ createTable, createIndex, text }: MigrationSchema): Promise<void> {
  await createTable('garbage', (table) =>
    table
      .addColumn('store_key', text(700), (column) => column.primaryKey())
      .addColumn('generation', 'bigint', required),
  );
  await createTable('profiles', (table) =>
    table
      .addColumn('dataset_id', text(24), required)
      .addColumn('version', 'integer', required)
      .addColumn('figures', text(), required)
      .addPrimaryKeyConstraint('profiles_key', ['dataset_id', 'version']),
  );
  await createTable('jobs', (table) =>
    table
      .addColumn('id', text(24), (column) => column.primaryKey())
      .addColumn('tenant_id', text(24), required)
      .addColumn('owner', text(64), required)
      .addColumn('tool', text(64), required)
      .addColumn('writes', 'integer', required)
      .addColumn('status', text(16), required)
      .addColumn('progress', text(), required)
      .addColumn('outcome', text())
      .addColumn('cancel_asked', 'integer', required)
      .addColumn('lease_id', text(24), required)
      .addColumn('created_at', 'bigint', required)
      .addColumn('finished_at', 'bigint'),
  );
  await createIndex('jobs', ['tenant_id', 'created_at']);
  await createTable('audit', (table) =>
    table
      .addColumn('tenant_id', text(24), required)
      .addColumn('id', text(40), required)
      .addColumn('at', 'bigint', required)
      .addColumn('tool', text(64), required)
      .addColumn('subject', text(), required)
      .addColumn('arguments', text(), required)
      .addColumn('outcome', text(32), required)
      .addColumn('duration_ms', 'bigint', required)
      .addColumn('request_id', text(128), required)
      .addPrimaryKeyConstraint('audit_key', ['tenant_id', 'id']),
  );
  await createIndex('audit', ['at']);
}

/** The two tables of Iceberg's standard JDBC catalog, which Trino and PyIceberg read. */
async function createIcebergTables({ createTable, text }: MigrationSchema): Promise<void> {
  const keyedBy = (table: CreateTableBuilder<string>, name: string, columns: string[]): CreateTableBuilder<string> =>
    columns
      .reduce((keyed, column) => keyed.addColumn(column, text(255), required), table)
      .addPrimaryKeyConstraint(name, columns as never[]);
  await createTable('iceberg_tables', (table) =>
    keyedBy(table, 'iceberg_tables_key', ['catalog_name', 'table_namespace', 'table_name'])
      .addColumn('metadata_location', text(1000))
      .addColumn('previous_metadata_location', text(1000))
      .addColumn('iceberg_type', text(5)),
  );
  await createTable('iceberg_namespace_properties', (table) =>
    keyedBy(table, 'iceberg_namespace_key', ['catalog_name', 'namespace', 'property_key']).addColumn(
      'property_value',
      text(1000),
    ),
  );
}
