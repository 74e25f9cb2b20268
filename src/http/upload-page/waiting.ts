import { findUploadDetails } from '../../registry/transfers.ts';
import type { SourceContext } from '../../sources/context.ts';
import { partsOf } from '../../sources/upload/parts.ts';
import type { Store } from '../../store/store.ts';
import { sizesOf } from '../../store/upload-keys.ts';

export interface WaitingFile {
  sizeBytes: number;
  name?: string;
}

/** The store is asked, because a file that is PUT to a bucket never passes this server. */
export async function findWaitingFile(
  { store, registry }: SourceContext,
  handle: string,
  key: string,
): Promise<WaitingFile | undefined> {
  const sizeBytes = (await store.size(key)) ?? (await sizeInParts(store, key));
  if (sizeBytes === undefined) return undefined;
  const { fileName, droppedBytes } = await findUploadDetails(registry.db, handle);
  // A file of another size came by another link, which carries no name.
  return { sizeBytes, name: droppedBytes === sizeBytes ? fileName : undefined };
}

async function sizeInParts(store: Store, key: string): Promise<number | undefined> {
  const arrived = await Promise.all(partsOf(key).map(async (part) => (await store.size(part.key)) === part.sizeBytes));
  return arrived.length > 0 && arrived.every(Boolean) ? sizesOf(key).statedBytes : undefined;
}
