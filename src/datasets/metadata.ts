import { renderTable } from '../iceberg/table.ts';
import type { PlacedFile } from '../registry/files.ts';
import { readVersions, type Version } from '../registry/versions.ts';
import { KEYS } from '../store/keys.ts';
import type { Services } from './services.ts';

/** Outside readers can travel this far back. More would make each append cost more than the last. */
const EARLIER_SNAPSHOTS = 9;

export type UnstoredVersion = Omit<Version, 'rowCount' | 'sizeBytes' | 'fileCount' | 'metadataKey'>;

/** Writes the Iceberg metadata of a version that holds `files`. Nothing names it until the registry does. */
export async function writeMetadata(
  { registry, store }: Services,
  tenantId: string,
  version: UnstoredVersion,
  files: PlacedFile[],
): Promise<Version> {
  const { datasetId, tableStart, version: number } = version;
  const current = {
    ...version,
    rowCount: files.reduce((sum, file) => sum + file.rowCount, 0),
    sizeBytes: files.reduce((sum, file) => sum + file.sizeBytes, 0),
    fileCount: files.length,
  };
  const first = Math.max(tableStart, number - EARLIER_SNAPSHOTS);
  const earlier = first < number ? await readVersions(registry.db, datasetId, first, number - 1) : [];
  const { metadataKey, objects } = renderTable(
    { identity: `${datasetId}/${tableStart}`, prefix: KEYS.table(tenantId, datasetId), earlier, current, files },
    (key) => store.uri(key),
  );
  await Promise.all(objects.map(({ key, bytes }) => store.put(key, bytes)));
  return { ...current, metadataKey };
}
