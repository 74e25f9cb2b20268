import type { MigrationSchema } from './schema.ts';

/** Stores what a job was asked to do, and which audited calls only kept a page up to date. */
export async function addCallDetails({ addColumn, text }: MigrationSchema): Promise<void> {
  await addColumn('jobs', 'request', text());
  await addColumn('audit', 'polling', 'integer', (column) => column.notNull().defaultTo(0));
}
