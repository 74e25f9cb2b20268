import { deleteDataset } from './datasets.ts';
import type { TablesWith } from './table-roles.ts';
import { tablesWith } from './table-roles.ts';
import { type Db, inBatches, type Tables } from './tables.ts';

/** All that the registry holds of one dataset, row for row. Versions and snapshots are oldest first, and files in order. */
export type DatasetRecord = { [Name in TablesWith<'dataset'>]: Tables[Name][] };

export async function readRecord(db: Db, dataset: Tables['datasets']): Promise<DatasetRecord> {
  const { id } = dataset;
  return {
    datasets: [dataset],
    versions: await db.selectFrom('versions').selectAll().where('dataset_id', '=', id).orderBy('version').execute(),
    snapshots: await db.selectFrom('snapshots').selectAll().where('dataset_id', '=', id).orderBy('sequence').execute(),
    data_files: await db.selectFrom('data_files').selectAll().where('dataset_id', '=', id).orderBy('ordinal').execute(),
    lineage: await db.selectFrom('lineage').selectAll().where('child_id', '=', id).execute(),
    steps: await db.selectFrom('steps').selectAll().where('dataset_id', '=', id).execute(),
  };
}

/** Takes the place of whatever the registry holds under the dataset's id. */
export async function writeRecord(tx: Db, id: string, record: DatasetRecord): Promise<void> {
  await deleteDataset(tx, id);
  for (const table of tablesWith('dataset')) {
    for (const rows of inBatches<DatasetRecord[typeof table][number]>(record[table], 50))
      await tx.insertInto(table).values(rows).execute();
  }
}
