import type { Totals } from '../schema/table.ts';
import { totalsOf } from '../schema/table.ts';
import { avroWriter, optional, record, required } from './avro.ts';
import type { ManifestEntry } from './manifest.ts';
import { DATA_CONTENT, UNPARTITIONED_SPEC_ID } from './manifest.ts';
import type { Snapshot } from './snapshot.ts';
import { snapshotId } from './snapshot.ts';

export interface ManifestList {
  snapshot: Snapshot;
  parent: Snapshot | undefined;
  manifestUri: string;
  manifestBytes: number;
  entries: ManifestEntry[];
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
  const { snapshot, parent, entries } = list;
  const totals = (wanted: ManifestEntry['status']): Totals =>
    totalsOf(entries.flatMap(({ status, file }) => (status === wanted ? file : [])));
  const [added, existing, deleted] = [totals('added'), totals('existing'), totals('deleted')];
  const header = {
    'snapshot-id': String(snapshotId(snapshot)),
    'parent-snapshot-id': String(parent ? snapshotId(parent) : null),
    'sequence-number': String(snapshot.sequence),
    'format-version': '2',
  };
  const manifest = {
    manifest_path: list.manifestUri,
    manifest_length: list.manifestBytes,
    partition_spec_id: UNPARTITIONED_SPEC_ID,
    content: DATA_CONTENT,
    sequence_number: snapshot.sequence,
    min_sequence_number: entries
      .filter(({ status }) => status !== 'deleted')
      .reduce((least, { file }) => Math.min(least, file.addedBy.sequence), snapshot.sequence),
    added_snapshot_id: snapshotId(snapshot),
    added_files_count: added.fileCount,
    existing_files_count: existing.fileCount,
    deleted_files_count: deleted.fileCount,
    added_rows_count: added.rowCount,
    existing_rows_count: existing.rowCount,
    deleted_rows_count: deleted.rowCount,
    partitions: [],
  };
  return write(header, [manifest]);
}
