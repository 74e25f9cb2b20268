import type { Dialect } from '../common/dialect.ts';
import type { Column } from '../schema/types.ts';
import { type Db, flag, type Tables } from './tables.ts';

export type Operation = 'create' | 'replace' | 'append' | 'upsert' | 'delete' | 'restore' | 'refresh';

export type SourceKind = 'inline' | 'upload_handle' | 's3_parquet' | 'stream' | 'derived' | 'tier';

/** Where a version's rows came from. */
export interface Origin {
  source: SourceKind;
  sourceRef: string | null;
  sql: string | null;
  dialect: Dialect | null;
  /** `sql` alone gives all of its rows. */
  reproducible: boolean;
}

export interface Version extends Origin {
  datasetId: string;
  version: number;
  operation: Operation;
  subject: string;
  /** The subject was a narrowed caller. */
  narrowed?: boolean;
  columns: Column[];
  rowCount: number;
  sizeBytes: number;
  fileCount: number;
  /** The version that began the Iceberg table of which this one is a snapshot. */
  tableStart: number;
  metadataKey: string;
  createdAt: number;
  supersededAt?: number;
}

export function toVersion(row: Tables['versions']): Version {
  return {
    datasetId: row.dataset_id,
    version: row.version,
    operation: row.operation as Operation,
    subject: row.subject,
    narrowed: row.narrowed === 1,
    source: row.source as SourceKind,
    sourceRef: row.source_ref,
    sql: row.producing_sql,
    dialect: row.dialect as Dialect | null,
    reproducible: row.reproducible === 1,
    columns: JSON.parse(row.column_types),
    rowCount: row.row_count,
    sizeBytes: row.size_bytes,
    fileCount: row.file_count,
    tableStart: row.table_start,
    metadataKey: row.metadata_key,
    createdAt: row.created_at,
    supersededAt: row.superseded_at ?? undefined,
  };
}

export async function findVersion(db: Db, datasetId: string, version: number): Promise<Version | undefined> {
  return (await readVersions(db, datasetId, version, version))[0];
}

/** The kept versions in a range, oldest first. */
export async function readVersions(db: Db, datasetId: string, first: number, last: number): Promise<Version[]> {
  // PostgreSQL refuses to compare an integer column with a larger number.
  if (last > 2 ** 31 - 1) return [];
  const rows = await db
    .selectFrom('versions')
    .selectAll()
    .where('dataset_id', '=', datasetId)
    .where('version', '>=', first)
    .where('version', '<=', last)
    .orderBy('version')
    .execute();
  return rows.map(toVersion);
}

export type HistoryRow = Pick<
  Tables['versions'],
  'version' | 'operation' | 'subject' | 'source' | 'row_count' | 'created_at'
>;

/** Newest first, without those superseded by `cutoff`. */
export function readHistory(db: Db, datasetId: string, cutoff: number, limit: number): Promise<HistoryRow[]> {
  return db
    .selectFrom('versions')
    .select(['version', 'operation', 'subject', 'source', 'row_count', 'created_at'])
    .where('dataset_id', '=', datasetId)
    .where((eb) => eb('superseded_at', 'is', null).or('superseded_at', '>', cutoff))
    .orderBy('version', 'desc')
    .limit(limit)
    .execute();
}

/** Whether `subject`, while narrowed, wrote every version after this one. */
export async function wroteAllAfter(db: Db, { datasetId, version }: Version, subject: string): Promise<boolean> {
  const byOthers = db
    .selectFrom('versions')
    .select('version')
    .where('dataset_id', '=', datasetId)
    .where('version', '>', version)
    .where((eb) => eb('subject', '!=', subject).or('narrowed', '=', 0));
  return (await byOthers.limit(1).executeTakeFirst()) === undefined;
}

export async function addVersion(tx: Db, version: Version): Promise<void> {
  if (version.version > 1) {
    await tx
      .updateTable('versions')
      .set({ superseded_at: version.createdAt })
      .where((eb) => eb.and({ dataset_id: version.datasetId, version: version.version - 1 }))
      .execute();
  }
  await tx
    .insertInto('versions')
    .values({
      dataset_id: version.datasetId,
      version: version.version,
      operation: version.operation,
      subject: version.subject,
      narrowed: flag(version.narrowed ?? false),
      source: version.source,
      source_ref: version.sourceRef,
      producing_sql: version.sql,
      dialect: version.dialect,
      reproducible: flag(version.reproducible),
      column_types: JSON.stringify(version.columns),
      ...storageOf(version),
      table_start: version.tableStart,
      created_at: version.createdAt,
    })
    .execute();
}

/** Records that the same rows now lie in other files, or under other metadata. */
export async function updateStorage(tx: Db, version: Version): Promise<void> {
  await tx
    .updateTable('versions')
    .set(storageOf(version))
    .where((eb) => eb.and({ dataset_id: version.datasetId, version: version.version }))
    .execute();
}

/** Empty and not null, because the version keeps its lineage. */
export async function eraseSql(tx: Db, { datasetId, version }: Version): Promise<void> {
  await tx
    .updateTable('versions')
    .set({ producing_sql: '', reproducible: 0 })
    .where((eb) => eb.and({ dataset_id: datasetId, version }))
    .execute();
}

function storageOf(
  version: Version,
): Pick<Tables['versions'], 'row_count' | 'size_bytes' | 'file_count' | 'metadata_key'> {
  const { rowCount, sizeBytes, fileCount, metadataKey } = version;
  return { row_count: rowCount, size_bytes: sizeBytes, file_count: fileCount, metadata_key: metadataKey };
}

/** By column index. Columns are profiled as they are asked for. */
export async function readProfile<Figures>(db: Db, { datasetId, version }: Version): Promise<Record<number, Figures>> {
  const profile = db
    .selectFrom('profiles')
    .select('figures')
    .where((eb) => eb.and({ dataset_id: datasetId, version }));
  return JSON.parse((await profile.executeTakeFirst())?.figures ?? '{}');
}

/** It holds values, so it is kept only while its version is. */
export async function saveProfile(tx: Db, { datasetId, version }: Version, figures: object): Promise<void> {
  const key = { dataset_id: datasetId, version };
  await tx
    .deleteFrom('profiles')
    .where((eb) => eb.and(key))
    .execute();
  if (!(await findVersion(tx, datasetId, version))) return;
  await tx
    .insertInto('profiles')
    .values({ ...key, figures: JSON.stringify(figures) })
    .execute();
}
