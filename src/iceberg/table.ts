import { companionKeys, newMetadataKey } from './keys.ts';
import { type ManifestFile, renderManifest } from './manifest.ts';
import { renderManifestList } from './manifest-list.ts';
import { renderMetadata, type Snapshot, type WrittenSnapshot } from './metadata.ts';

export type { Snapshot } from './metadata.ts';

export interface IcebergTable {
  /** Any text that stays the same for the life of the table. The table's UUID is derived from it. */
  identity: string;
  /** The store key of the table's location, ending in `/`. */
  prefix: string;
  /** The previous snapshots that outside readers can travel to, oldest first. */
  earlier: WrittenSnapshot[];
  current: Snapshot;
  /** All the files of the current snapshot, in order. */
  files: ManifestFile[];
}

export interface RenderedTable {
  metadataKey: string;
  objects: { key: string; bytes: Uint8Array }[];
}

/** Makes the Iceberg v2 metadata of a table's newest snapshot, under keys that no other call uses. */
export function renderTable(table: IcebergTable, uri: (key: string) => string): RenderedTable {
  const { earlier, current, files } = table;
  const { version, columns } = current;
  const metadataKey = newMetadataKey(table.prefix, version);
  const keys = companionKeys(metadataKey);

  const manifest = renderManifest({ version, columns, files }, uri);
  const manifestList = renderManifestList({
    version,
    parentVersion: earlier.at(-1)?.version,
    manifestUri: uri(keys.manifest),
    manifestBytes: manifest.length,
    files,
  });
  const metadata = renderMetadata({ ...table, current: { ...current, metadataKey } }, uri);
  return {
    metadataKey,
    objects: [
      { key: keys.manifest, bytes: manifest },
      { key: keys.manifestList, bytes: manifestList },
      { key: metadataKey, bytes: metadata },
    ],
  };
}

/** The keys of all the objects that one call of `renderTable` made. */
export function metadataObjectKeys(metadataKey: string): string[] {
  const { manifest, manifestList } = companionKeys(metadataKey);
  return [manifest, manifestList, metadataKey];
}
