import { createHash } from 'node:crypto';
import type { Schema } from '../schema/fields.ts';
import { companionKeys } from './keys.ts';
import { UNPARTITIONED_SPEC_ID } from './manifest.ts';
import { icebergSchema } from './schema.ts';
import type { Snapshot } from './snapshot.ts';
import { snapshotId } from './snapshot.ts';

export type ListedSnapshot = Snapshot & Schema & { metadataKey: string };

export interface TableMetadata {
  identity: string;
  prefix: string;
  earlier: ListedSnapshot[];
  current: ListedSnapshot;
}

/** Partition field ids start at 1000, so this says that there has been none. */
const NO_PARTITION_FIELD = 999;
const UNSORTED_ORDER_ID = 0;

/** The JSON file that the catalog points at. */
export function renderMetadata(metadata: TableMetadata, uri: (key: string) => string): Buffer {
  const { current } = metadata;
  const history = inTimeOrder([...metadata.earlier, current]);
  const schemas = history.map(({ columns }) => icebergSchema(columns));
  const ids = history.map(snapshotId);
  const snapshots = history.map((snapshot, index) => ({
    'snapshot-id': ids[index],
    'parent-snapshot-id': ids[index - 1],
    'sequence-number': snapshot.sequence,
    'timestamp-ms': snapshot.createdAt,
    'manifest-list': uri(companionKeys(snapshot.metadataKey).manifestList),
    'schema-id': schemas[index]?.['schema-id'],
    summary: summaryOf(snapshot),
  }));
  const json = {
    'format-version': 2,
    'table-uuid': tableUuid(metadata.identity),
    location: uri(metadata.prefix).replace(/\/$/, ''),
    'last-sequence-number': current.sequence,
    'last-updated-ms': history.at(-1)?.createdAt,
    'last-column-id': current.lastFieldId,
    'current-schema-id': snapshots.at(-1)?.['schema-id'],
    schemas: [...new Map(schemas.map((schema) => [schema['schema-id'], schema])).values()],
    'default-spec-id': UNPARTITIONED_SPEC_ID,
    'partition-specs': [{ 'spec-id': UNPARTITIONED_SPEC_ID, fields: [] }],
    'last-partition-id': NO_PARTITION_FIELD,
    'default-sort-order-id': UNSORTED_ORDER_ID,
    'sort-orders': [{ 'order-id': UNSORTED_ORDER_ID, fields: [] }],
    properties: { 'write.format.default': 'parquet' },
    'current-snapshot-id': snapshotId(current),
    refs: { main: { 'snapshot-id': snapshotId(current), type: 'branch' } },
    snapshots,
    'snapshot-log': history.map(({ createdAt }, index) => ({ 'snapshot-id': ids[index], 'timestamp-ms': createdAt })),
    'metadata-log': history
      .slice(0, -1)
      .map(({ metadataKey, createdAt }) => ({ 'metadata-file': uri(metadataKey), 'timestamp-ms': createdAt })),
  };
  return Buffer.from(JSON.stringify(json));
}

/** A clock can be set back, and Iceberg's Java library refuses a table whose logs run backwards. */
function inTimeOrder(snapshots: ListedSnapshot[]): ListedSnapshot[] {
  let latest = 0;
  return snapshots.map((snapshot) => {
    latest = Math.max(latest, snapshot.createdAt);
    return { ...snapshot, createdAt: latest };
  });
}

function summaryOf({ operation, added, removed, total }: Snapshot): Record<string, string> {
  return {
    operation,
    ...(added.fileCount > 0 && {
      'added-data-files': String(added.fileCount),
      'added-records': String(added.rowCount),
      'added-files-size': String(added.sizeBytes),
    }),
    ...(removed.fileCount > 0 && {
      'deleted-data-files': String(removed.fileCount),
      'deleted-records': String(removed.rowCount),
      'removed-files-size': String(removed.sizeBytes),
    }),
    'total-records': String(total.rowCount),
    'total-files-size': String(total.sizeBytes),
    'total-data-files': String(total.fileCount),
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
