import { avroWriter, optional, record, required } from './avro.ts';
import { DATA_CONTENT, type ManifestFile, UNPARTITIONED_SPEC_ID } from './manifest.ts';

export interface ManifestList {
  version: number;
  parentVersion: number | undefined;
  manifestUri: string;
  manifestBytes: number;
  files: ManifestFile[];
}

const PARTITION_SUMMARY = record('r508', [
  required(509, 'contains_null', 'boolean'),
  optional(518, 'contains_nan', 'boolean'),
  optional(510, 'lower_bound', 'bytes'),
  optional(511, 'upper_bound', 'bytes'),
]);

const write = avroWriter(
  record('manifest_file', [
    required(500, 'manifest_path', 'string'),
    required(501, 'manifest_length', 'long'),
    required(502, 'partition_spec_id', 'int'),
    required(517, 'content', 'int'),
    required(515, 'sequence_number', 'long'),
    required(516, 'min_sequence_number', 'long'),
    required(503, 'added_snapshot_id', 'long'),
    required(504, 'added_files_count', 'int'),
    required(505, 'existing_files_count', 'int'),
    required(506, 'deleted_files_count', 'int'),
    required(512, 'added_rows_count', 'long'),
    required(513, 'existing_rows_count', 'long'),
    required(514, 'deleted_rows_count', 'long'),
    optional(507, 'partitions', { type: 'array', items: PARTITION_SUMMARY, 'element-id': 508 }),
  ]),
);

/** Names the one manifest of a snapshot. */
export function renderManifestList(list: ManifestList): Buffer {
  const { version, files } = list;
  const added = files.filter((file) => file.firstVersion === version);
  const header = {
    'snapshot-id': String(version),
    'parent-snapshot-id': String(list.parentVersion ?? null),
    'sequence-number': String(version),
    'format-version': '2',
  };
  const manifest = {
    manifest_path: list.manifestUri,
    manifest_length: list.manifestBytes,
    partition_spec_id: UNPARTITIONED_SPEC_ID,
    content: DATA_CONTENT,
    sequence_number: version,
    min_sequence_number: files.reduce((least, file) => Math.min(least, file.firstVersion), version),
    added_snapshot_id: version,
    added_files_count: added.length,
    existing_files_count: files.length - added.length,
    deleted_files_count: 0,
    added_rows_count: countRows(added),
    existing_rows_count: countRows(files) - countRows(added),
    deleted_rows_count: 0,
    partitions: [],
  };
  return write(header, [manifest]);
}

function countRows(files: ManifestFile[]): number {
  return files.reduce((rows, file) => rows + file.rowCount, 0);
}
