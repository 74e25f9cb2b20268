import type { ColumnDefinitionBuilder } from 'kysely';
import type { MigrationSchema } from './schema.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

/** Stores what each version did, and the steps that a refresh takes again. */
export async function addRecipes({ addColumn, createTable, text }: MigrationSchema): Promise<void> {
  for (const name of ['traits', 'account']) await addColumn('versions', name, text());
  await addColumn('versions', 'step_count', 'integer', (column) => column.notNull().defaultTo(0));
  await createTable('steps', (table) =>
    table
      .addColumn('dataset_id', text(24), required)
      .addColumn('version', 'integer', required)
      .addColumn('first_version', 'integer', required)
      .addColumn('last_version', 'integer', required)
      .addColumn('step', text(), required)
      .addPrimaryKeyConstraint('steps_key', ['dataset_id', 'version', 'first_version']),
  );
}
