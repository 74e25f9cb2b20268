import { createHash } from 'node:crypto';
import type { Column } from '../schema/types.ts';
import { companionKeys } from './keys.ts';
import { UNPARTITIONED_SPEC_ID } from './manifest.ts';
import { icebergSchema, lastColumnId } from './schema.ts';

/** One version of a dataset. Its number is also its snapshot id and its sequence number. */
export interface Snapshot {
  version: number;
  /** In milliseconds. */
  createdAt: number;
  columns: Column[];
  rowCount: number;
  sizeBytes: number;
  fileCount: number;
}

export type WrittenSnapshot = Snapshot & { metadataKey: string };

export interface TableMetadata {
  identity: string;
  prefix: string;
  earlier: WrittenSnapshot[];
  current: WrittenSnapshot;
}

/** Partition field ids start at 1000, so this says that there has been none. */
const NO_PARTITION_FIELD = 999;
const UNSORTED_ORDER_ID = 0;

/** The JSON file that the catalog points at. */
export function renderMetadata(metadata: TableMetadata, uri: (key: string) => string): Buffer {
  const { current } = metadata;
  const history = inTimeOrder([...metadata.earlier, current]);
  const schemas = history.map(({ columns }) => icebergSchema(columns));
  const snapshots = history.map((snapshot, index) => ({
    'snapshot-id': snapshot.version,
    'parent-snapshot-id': history[index - 1]?.version,
    'sequence-number': snapshot.version,
    'timestamp-ms': snapshot.createdAt,
    'manifest-list': uri(companionKeys(snapshot.metadataKey).manifestList),
    'schema-id': schemas[index]?.['schema-id'],
    summary: summaryOf(snapshot, history[index - 1]),
  }));
  const json = {
    'format-version': 2,
    'table-uuid': tableUuid(metadata.identity),
    location: uri(metadata.prefix).replace(/\/$/, ''),
    'last-sequence-number': current.version,
    'last-updated-ms': history.at(-1)?.createdAt,
    'last-column-id': lastColumnId(current.columns),
    'current-schema-id': snapshots.at(-1)?.['schema-id'],
    schemas: [...new Map(schemas.map((schema) => [schema['schema-id'], schema])).values()],
    'default-spec-id': UNPARTITIONED_SPEC_ID,
    'partition-specs': [{ 'spec-id': UNPARTITIONED_SPEC_ID, fields: [] }],
    'last-partition-id': NO_PARTITION_FIELD,
    'default-sort-order-id': UNSORTED_ORDER_ID,
    'sort-orders': [{ 'order-id': UNSORTED_ORDER_ID, fields: [] }],
    properties: { 'write.format.default': 'parquet' },
    'current-snapshot-id': current.version,
    refs: { main: { 'snapshot-id': current.version, type: 'branch' } },
    snapshots,
    'snapshot-log': history.map(({ version, createdAt }) => ({ 'snapshot-id': version, 'timestamp-ms': createdAt })),
    'metadata-log': history
      .slice(0, -1)
      .map(({ metadataKey, createdAt }) => ({ 'metadata-file': uri(metadataKey), 'timestamp-ms': createdAt })),
  };
  return Buffer.from(JSON.stringify(json));
}

/** A clock can be set back, and Iceberg's Java library refuses a table whose logs run backwards. */
function inTimeOrder(snapshots: WrittenSnapshot[]): WrittenSnapshot[] {
  let latest = 0;
  return snapshots.map((snapshot) => {
    latest = Math.max(latest, snapshot.createdAt);
    return { ...snapshot, createdAt: latest };
  });
}

function summaryOf({ rowCount, sizeBytes, fileCount }: Snapshot, parent?: Snapshot): Record<string, string> {
  return {
    // A write that drops rows starts a new table, so only compaction drops files within one.
    operation:
      parent && fileCount <= parent.fileCount && rowCount + fileCount !== parent.rowCount + parent.fileCount
        ? 'overwrite'
        : 'append',
    'total-records': String(rowCount),
    'total-files-size': String(sizeBytes),
    'total-data-files': String(fileCount),
    'total-delete-files': '0',
    'total-position-deletes': '0',
    'total-equality-deletes': '0',
  };
}

/** A name-based UUID of version 8 (RFC 9562), so that it needs no storing. */
function tableUuid(identity: string): string {
  const hex = createHash('sha256').update(identity).digest('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
