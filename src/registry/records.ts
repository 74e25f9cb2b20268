import { deleteDataset } from './datasets.ts';
import { type Db, inBatches, type Tables } from './tables.ts';

/** All that the registry holds of one dataset, row for row, for copying it to another. */
export interface DatasetRecord {
  dataset: Tables['datasets'];
  /** Oldest first. */
  versions: Tables['versions'][];
  /** In the order of their rows. */
  files: Tables['data_files'][];
  lineage: Tables['lineage'][];
}

export async function readRecord(db: Db, dataset: Tables['datasets']): Promise<DatasetRecord> {
  const { id } = dataset;
  return {
    dataset,
    versions: await db.selectFrom('versions').selectAll().where('dataset_id', '=', id).orderBy('version').execute(),
    files: await db.selectFrom('data_files').selectAll().where('dataset_id', '=', id).orderBy('ordinal').execute(),
    lineage: await db.selectFrom('lineage').selectAll().where('child_id', '=', id).execute(),
  };
}

/** Takes the place of whatever the registry holds under the dataset's id. */
export async function writeRecord(tx: Db, { dataset, versions, files, lineage }: DatasetRecord): Promise<void> {
  await deleteDataset(tx, dataset.id);
  await tx.insertInto('datasets').values(dataset).execute();
  for (const rows of inBatches(versions, 50)) await tx.insertInto('versions').values(rows).execute();
  for (const rows of inBatches(files, 50)) await tx.insertInto('data_files').values(rows).execute();
  for (const rows of inBatches(lineage)) await tx.insertInto('lineage').values(rows).execute();
}
