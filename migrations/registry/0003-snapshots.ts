import { type ColumnDefinitionBuilder, type Kysely, sql } from 'kysely';
import type { MigrationSchema } from './schema.ts';

/** Stores what earlier formats left implied: field ids, and what each Iceberg snapshot did. */

interface VersionRow {
  dataset_id: string;
  version: number;
  column_types: string;
  table_start: number;
  metadata_key: string;
  created_at: number;
  field_ids: string | null;
  last_field_id: number;
  sequence: number;
}

interface FileRow {
  dataset_id: string;
  first_sequence: number;
  last_sequence: number;
  store_key: string;
  row_count: number;
  size_bytes: number;
  added_snapshot: number;
  added_sequence: number;
}

interface Rows {
  meta: { name: string; value: string };
  versions: VersionRow;
  data_files: FileRow;
  snapshots: Record<string, string | number>;
}

interface StoredType {
  element?: StoredType;
  key?: StoredType;
  value?: StoredType;
  fields?: { type: StoredType }[];
}

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

const zeroAtFirst = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().defaultTo(0);

export async function addSnapshots(schema: MigrationSchema): Promise<void> {
  await changeTables(schema);
  const db = schema.rows<Rows>();
  await (db.isTransaction ? convertRows(db) : db.transaction().execute(convertRows));
}

async function convertRows(db: Kysely<Rows>): Promise<void> {
  // Each version was one snapshot, so their numbers are the same.
  await db
    .updateTable('data_files')
    .set({ added_snapshot: sql`first_sequence`, added_sequence: sql`first_sequence` })
    .where('added_sequence', '=', 0)
    .execute();
  const waiting = await db
    .selectFrom('versions')
    .select('dataset_id')
    .distinct()
    .where('field_ids', 'is', null)
    .execute();
  for (const { dataset_id: id } of waiting) await convertDataset(db, id);

  // Their Iceberg metadata is in the store, where the next start corrects it.
  if (waiting.length > 0) await db.insertInto('meta').values({ name: 'outdated_metadata', value: '1' }).execute();
}

async function changeTables({ createTable, addColumn, renameColumn, text }: MigrationSchema): Promise<void> {
  await addColumn('versions', 'field_ids', text());
  await addColumn('versions', 'last_field_id', 'integer', zeroAtFirst);
  await addColumn('versions', 'sequence', 'integer', zeroAtFirst);
  await renameColumn('data_files', 'first_version', 'first_sequence');
  await renameColumn('data_files', 'last_version', 'last_sequence');
  await addColumn('data_files', 'added_snapshot', 'bigint', zeroAtFirst);
  await addColumn('data_files', 'added_sequence', 'integer', zeroAtFirst);
  await createTable('snapshots', (table) =>
    table
      .addColumn('dataset_id', text(24), required)
      .addColumn('sequence', 'integer', required)
      .addColumn('version', 'integer', required)
      .addColumn('operation', text(16), required)
      .addColumn('counts', text(), required)
      .addColumn('metadata_key', text(255), required)
      .addColumn('created_at', 'bigint', required)
      .addPrimaryKeyConstraint('snapshots_key', ['dataset_id', 'sequence']),
  );
}

async function convertDataset(db: Kysely<Rows>, id: string): Promise<void> {
  const versions = await db
    .selectFrom('versions')
    .selectAll()
    .where('dataset_id', '=', id)
    .orderBy('version')
    .execute();
  const files = await db
    .selectFrom('data_files')
    .select(['first_sequence', 'last_sequence', 'store_key', 'row_count', 'size_bytes'])
    .where('dataset_id', '=', id)
    .orderBy('first_sequence', 'desc')
    .execute();
  const snapshots: Rows['snapshots'][] = [];
  let held: typeof files = [];
  for (const [index, { version, table_start: start, metadata_key, created_at }] of versions.entries()) {
    const earlier = held;
    held = held.filter((file) => file.last_sequence >= version);
    while ((files.at(-1)?.first_sequence ?? Number.POSITIVE_INFINITY) <= version) held.push(...files.splice(-1));
    // Of a version that has expired, only the files that the next one kept are known.
    const previous = index === 0 ? held.filter((file) => file.first_sequence < version) : earlier;
    const before = version === start ? [] : previous;
    const [added, removed] = [totalsOf(held, before), totalsOf(before, held)];
    const operation = removed.fileCount === 0 ? 'append' : added.fileCount === 0 ? 'delete' : 'overwrite';
    const counts = JSON.stringify({ added, removed, total: totalsOf(held, []) });
    snapshots.push({ dataset_id: id, sequence: version, version, operation, counts, metadata_key, created_at });
  }
  for (let at = 0; at < snapshots.length; at += 500) {
    await db
      .insertInto('snapshots')
      .values(snapshots.slice(at, at + 500))
      .execute();
  }
  for (const types of new Set(versions.map(({ column_types }) => column_types))) {
    // Fields were numbered depth first from 1.
    const count = countFields({ fields: JSON.parse(types) }) - 1;
    const ids = JSON.stringify(Array.from({ length: count }, (_, index) => index + 1));
    await db
      .updateTable('versions')
      .set({ field_ids: ids, last_field_id: count, sequence: sql`version` })
      .where((eb) => eb.and({ dataset_id: id, column_types: types }))
      .execute();
  }
}

type Sized = Pick<FileRow, 'store_key' | 'row_count' | 'size_bytes'>;

function totalsOf(files: Sized[], except: Sized[]): Record<'rowCount' | 'sizeBytes' | 'fileCount', number> {
  const excepted = new Set(except.map((file) => file.store_key));
  const counted = files.filter((file) => !excepted.has(file.store_key));
  const sum = (key: 'row_count' | 'size_bytes'): number => counted.reduce((total, file) => total + file[key], 0);
  return { rowCount: sum('row_count'), sizeBytes: sum('size_bytes'), fileCount: counted.length };
}

function countFields({ element, key, value, fields = [] }: StoredType): number {
  const parts = [element, key, value, ...fields.map(({ type }) => type)];
  return parts.reduce((count, part) => count + (part ? countFields(part) : 0), 1);
}
