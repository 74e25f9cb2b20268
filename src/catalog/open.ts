import type { Dialect } from '../common/dialect.ts';
import { CisternError } from '../common/errors.ts';
import type { LiveTable, StoredTable } from '../engines/engine.ts';
import { readFileList } from '../registry/files.ts';
import type { Version } from '../registry/versions.ts';
import { findVersion } from '../registry/versions.ts';
import type { CatalogContext } from './context.ts';
import { openReference } from './reference/read.ts';
import type { Resolved } from './resolve.ts';

/** What was resolved, in the form that the engine of `dialect` reads. */
export async function openTable(
  context: CatalogContext,
  resolved: Resolved,
  dialect: Dialect,
): Promise<StoredTable | LiveTable> {
  switch (resolved.kind) {
    case 'dataset':
      return openVersion(context, resolved.version);
    case 'reference':
      return openReference(context, resolved.entry, dialect);
    case 'live':
      return resolved.table;
  }
}

export async function openVersion(context: CatalogContext, version: Version): Promise<StoredTable> {
  const { registry, store, caches } = context;
  const { columns, metadataKey } = version;
  const files = caches.files.get(metadataKey) ?? (await readFileList(registry.db, version));
  if (files.length !== version.fileCount) {
    // Its snapshot has expired since it was resolved. If compaction followed it, the same rows lie in other files.
    const now = await findVersion(registry.db, version.datasetId, version.version);
    if (now && now.sequence !== version.sequence) return openVersion(context, now);
    throw new CisternError('conflict', 'A dataset was removed while this call was reading it.', 'Call again.');
  }
  caches.files.set(metadataKey, files);
  return { kind: 'stored', columns, files, metadataUri: store.uri(metadataKey) };
}
