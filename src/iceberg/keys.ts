import { randomUUID } from 'node:crypto';

const METADATA_KEY = /^(.*\/)(\d+)-([\da-f-]{36})\.metadata\.json$/s;

/** Trino and PyIceberg parse a number and a UUID out of this name. The UUID also keeps racing writers apart. */
export function newMetadataKey(prefix: string, sequence: number): string {
  return `${prefix}metadata/${String(sequence).padStart(5, '0')}-${randomUUID()}.metadata.json`;
}

/** The objects written with a metadata file follow from its key. These names are part of the storage format. */
export function companionKeys(metadataKey: string): { manifest: string; manifestList: string } {
  const [, folder, sequence, token] = METADATA_KEY.exec(metadataKey) ?? [];
  if (token === undefined) throw new Error(`Not the key of an Iceberg metadata file: ${metadataKey}`);
  return { manifest: `${folder}${token}-m0.avro`, manifestList: `${folder}snap-${Number(sequence)}-${token}.avro` };
}
