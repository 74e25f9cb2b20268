import { type IcebergTable, renderTable } from '../iceberg/table.ts';
import type { PlacedFile } from '../registry/files.ts';
import { readVersions, type Version } from '../registry/versions.ts';
import type { FileFacts } from '../schema/table.ts';
import { KEYS } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import type { CatalogContext } from './context.ts';

/** Outside readers can travel this far back. More would make each append cost more than the last. */
const EARLIER_SNAPSHOTS = 9;

export type UnstoredVersion = Omit<Version, 'rowCount' | 'sizeBytes' | 'fileCount' | 'metadataKey'>;

/**
 * Writes the Iceberg metadata of a version that holds `files`. Nothing names it until the registry does.
 * `history` stands in for earlier versions that the registry does not hold yet.
 */
export async function writeMetadata(
  { registry, store }: CatalogContext,
  tenantId: string,
  version: UnstoredVersion,
  files: PlacedFile[],
  history?: Version[],
): Promise<Version> {
  const { datasetId, tableStart, version: number } = version;
  const current = { ...version, ...totalsOf(files) };
  const first = Math.max(tableStart, number - EARLIER_SNAPSHOTS);
  const earlier =
    history?.filter((other) => other.version >= first) ??
    (first < number ? await readVersions(registry.db, datasetId, first, number - 1) : []);
  const [identity, prefix] = [`${datasetId}/${tableStart}`, KEYS.table(tenantId, datasetId)];
  return { ...current, metadataKey: await putTable(store, { identity, prefix, earlier, current, files }) };
}

/** Returns the key of the table's metadata file. */
export async function putTable(store: Store, table: IcebergTable): Promise<string> {
  const { metadataKey, objects } = renderTable(table, (key) => store.uri(key));
  await Promise.all(objects.map(({ key, bytes }) => store.put(key, bytes)));
  return metadataKey;
}

export function totalsOf(files: FileFacts[]): Pick<Version, 'rowCount' | 'sizeBytes' | 'fileCount'> {
  return {
    rowCount: files.reduce((sum, file) => sum + file.rowCount, 0),
    sizeBytes: files.reduce((sum, file) => sum + file.sizeBytes, 0),
    fileCount: files.length,
  };
}
