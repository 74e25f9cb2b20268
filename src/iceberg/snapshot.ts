import { type DataFile, type FileFacts, type Totals, totalsOf } from '../schema/table.ts';

/** In Iceberg's words. `replace` is a compaction: other files, and the same rows. */
export type SnapshotOperation = 'append' | 'overwrite' | 'delete' | 'replace';

/** One state of a dataset's files. Each version begins with one, and each compaction adds another. */
export interface Snapshot {
  /** Counts a dataset's snapshots from 1. */
  sequence: number;
  version: number;
  operation: SnapshotOperation;
  added: Totals;
  removed: Totals;
  total: Totals;
  /** In milliseconds. */
  createdAt: number;
}

/** A file, with the snapshot that added it. */
export interface SnapshotFile extends DataFile {
  addedBy: { id: number; sequence: number };
}

/** Above any version's number, and still exact in JSON. */
const COMPACTION_IDS = 2 ** 40;

/** Outside readers travel to a version by its number. */
export function snapshotId({ sequence, version, operation }: Snapshot): number {
  return operation === 'replace' ? COMPACTION_IDS + sequence : version;
}

/** What a version's own snapshot did, by the files that it added, removed and ended with. */
export function summarize(
  files: Record<'added' | 'removed' | 'total', FileFacts[]>,
): Pick<Snapshot, 'operation' | 'added' | 'removed' | 'total'> {
  const [added, removed, total] = [totalsOf(files.added), totalsOf(files.removed), totalsOf(files.total)];
  const operation = removed.fileCount === 0 ? 'append' : added.fileCount === 0 ? 'delete' : 'overwrite';
  return { operation, added, removed, total };
}
