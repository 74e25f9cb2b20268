import type { SelectQueryBuilder } from 'kysely';
import type { DataFile } from '../schema/table.ts';
import { type Db, inBatches, type Tables } from './tables.ts';

/** The `last_version` of a file that the latest version holds. */
const STILL_HELD = 2 ** 31 - 1;

export interface VersionKey {
  datasetId: string;
  version: number;
}

export interface PlacedFile extends DataFile {
  firstVersion: number;
  /** Orders the files of a version. There may be gaps. */
  ordinal: number;
}

function filesOf(db: Db, { datasetId, version }: VersionKey): SelectQueryBuilder<Tables, 'data_files', object> {
  return (
    db
      .selectFrom('data_files')
      .where('dataset_id', '=', datasetId)
      .where('last_version', '>=', version)
      // The sum keeps the planner off the primary key, along which it would read the dataset's whole history.
      .where((eb) => eb(eb('first_version', '+', 0), '<=', version))
      .orderBy('ordinal')
  );
}

export async function readFileKeys(db: Db, version: VersionKey): Promise<string[]> {
  return (await filesOf(db, version).select('store_key').execute()).map((row) => row.store_key);
}

export async function readFiles(db: Db, version: VersionKey): Promise<PlacedFile[]> {
  return (await filesOf(db, version).selectAll().execute()).map(toFile);
}

export function toFile(row: Tables['data_files']): PlacedFile {
  return {
    key: row.store_key,
    rowCount: row.row_count,
    sizeBytes: row.size_bytes,
    stats: JSON.parse(row.stats),
    firstVersion: row.first_version,
    ordinal: row.ordinal,
  };
}

/** Orders `files` as those of `version`. A file in `before` keeps its row, unless it has to move. */
export function placeFiles(files: DataFile[], before: PlacedFile[], version: number): PlacedFile[] {
  const placed = new Map(before.map((file) => [file.key, file]));
  let ordinal = -1;
  return files.map((file) => {
    const earlier = placed.get(file.key);
    const next =
      earlier && earlier.ordinal > ordinal ? earlier : { ...file, firstVersion: version, ordinal: ordinal + 1 };
    ordinal = next.ordinal;
    return next;
  });
}

/** Makes `after`, from `placeFiles`, the files of the latest version in place of `before`. */
export async function swapFiles(tx: Db, key: VersionKey, before: PlacedFile[], after: PlacedFile[]): Promise<void> {
  const [stays, was] = [new Set(after), new Set(before)];
  for (const leaving of inBatches(before.filter((file) => !stays.has(file)).map((file) => file.ordinal))) {
    // Compaction replaces files within a version, and one that came with that version then belongs to none.
    await tx
      .deleteFrom('data_files')
      .where((eb) => eb.and({ dataset_id: key.datasetId, first_version: key.version }))
      .where('ordinal', 'in', leaving)
      .execute();
    await tx
      .updateTable('data_files')
      .set({ last_version: key.version - 1 })
      .where((eb) => eb.and({ dataset_id: key.datasetId, last_version: STILL_HELD }))
      .where('ordinal', 'in', leaving)
      .execute();
  }
  for (const arriving of inBatches(after.filter((file) => !was.has(file)))) {
    const rows = arriving.map((file) => ({
      dataset_id: key.datasetId,
      first_version: file.firstVersion,
      last_version: STILL_HELD,
      ordinal: file.ordinal,
      store_key: file.key,
      row_count: file.rowCount,
      size_bytes: file.sizeBytes,
      stats: JSON.stringify(file.stats),
    }));
    await tx.insertInto('data_files').values(rows).execute();
  }
}
