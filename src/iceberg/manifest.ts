import type { Field } from '../schema/fields.ts';
import type { DataFile } from '../schema/table.ts';
import { avroWriter, mapByFieldId, optional, record, required } from './avro.ts';
import { boundAs } from './bounds.ts';
import { icebergSchema } from './schema.ts';
import type { Snapshot, SnapshotFile } from './snapshot.ts';
import { snapshotId } from './snapshot.ts';

export interface ManifestEntry {
  status: keyof typeof STATUS;
  /** The snapshot that added the file, or for a deleted one, that removed it. */
  snapshotId: number;
  file: SnapshotFile;
}

type ByFieldId<Value> = { key: number; value: Value }[];

interface Metrics {
  value_counts: ByFieldId<number>;
  null_value_counts: ByFieldId<number>;
  nan_value_counts: ByFieldId<number>;
  lower_bounds: ByFieldId<Buffer>;
  upper_bounds: ByFieldId<Buffer>;
}

const STATUS = { existing: 0, added: 1, deleted: 2 } as const;
/** As opposed to files of deletes. */
export const DATA_CONTENT = 0;
export const UNPARTITIONED_SPEC_ID = 0;

const write = avroWriter(
  record('manifest_entry', [
    required(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    required(
      2,
      'data_file',
      record('r2', [
        required(134, 'content', 'int'),
        required(100, 'file_path', 'string'),
        required(101, 'file_format', 'string'),
        required(102, 'partition', record('r102', [])),
        required(103, 'record_count', 'long'),
        required(104, 'file_size_in_bytes', 'long'),
        optional(108, 'column_sizes', mapByFieldId(117, 118, 'long')),
        optional(109, 'value_counts', mapByFieldId(119, 120, 'long')),
        optional(110, 'null_value_counts', mapByFieldId(121, 122, 'long')),
        optional(137, 'nan_value_counts', mapByFieldId(138, 139, 'long')),
        optional(125, 'lower_bounds', mapByFieldId(126, 127, 'bytes')),
        optional(128, 'upper_bounds', mapByFieldId(129, 130, 'bytes')),
      ]),
    ),
  ]),
);

export function entriesOf(snapshot: Snapshot, files: SnapshotFile[], removed: SnapshotFile[]): ManifestEntry[] {
  const id = snapshotId(snapshot);
  // The first snapshot of a table adds even the files that it took over from another.
  const addsAll = snapshot.added.fileCount === files.length;
  const held = files.map((file): ManifestEntry => {
    const addedBy = addsAll ? { id, sequence: snapshot.sequence } : file.addedBy;
    const status = addedBy.sequence === snapshot.sequence ? 'added' : 'existing';
    return { status, snapshotId: addedBy.id, file: { ...file, addedBy } };
  });
  // Bounds are values, and those of deleted rows must not outlast the versions that held them.
  const gone = removed.map(
    (file): ManifestEntry => ({ status: 'deleted', snapshotId: id, file: { ...file, stats: {} } }),
  );
  return [...held, ...gone];
}

/** Lists every data file of one snapshot. */
export function renderManifest(columns: Field[], entries: ManifestEntry[], uri: (key: string) => string): Buffer {
  const schema = icebergSchema(columns);
  const header = {
    schema: JSON.stringify(schema),
    'schema-id': String(schema['schema-id']),
    'partition-spec': '[]',
    'partition-spec-id': String(UNPARTITIONED_SPEC_ID),
    'format-version': '2',
    content: 'data',
  };
  const records = entries.map(({ status, snapshotId: id, file }) => ({
    status: STATUS[status],
    snapshot_id: id,
    sequence_number: file.addedBy.sequence,
    file_sequence_number: file.addedBy.sequence,
    data_file: {
      content: DATA_CONTENT,
      file_path: uri(file.key),
      file_format: 'PARQUET',
      partition: {},
      record_count: file.rowCount,
      file_size_in_bytes: file.sizeBytes,
      // They are not known, but PyIceberg cannot inspect an entry without the map.
      column_sizes: [],
      ...metricsOf(file, columns),
    },
  }));
  return write(header, records);
}

function metricsOf(file: DataFile, columns: Field[]): Metrics {
  const metrics: Metrics = {
    value_counts: [],
    null_value_counts: [],
    nan_value_counts: [],
    lower_bounds: [],
    upper_bounds: [],
  };
  for (const { id: key, type } of columns) {
    const stats = file.stats[key];
    if (!stats) continue;
    metrics.value_counts.push({ key, value: file.rowCount });
    metrics.null_value_counts.push({ key, value: stats.nulls });
    if (stats.nans !== undefined) metrics.nan_value_counts.push({ key, value: stats.nans });
    if (stats.lower !== undefined) metrics.lower_bounds.push({ key, value: boundAs(type, stats.lower) });
    if (stats.upper !== undefined) metrics.upper_bounds.push({ key, value: boundAs(type, stats.upper) });
  }
  return metrics;
}
