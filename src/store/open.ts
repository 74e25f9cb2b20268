import type { Closers } from '../common/closers.ts';
import type { FolderLayout } from '../folder/layout.ts';
import type { Settings } from '../settings/settings.ts';
import type { Disk } from './disk.ts';
import { FolderStore, type SignLink } from './folder/store.ts';
import type { Store } from './store.ts';

export type StoreSettings = Pick<Settings, 'storeUrl' | 's3Endpoint' | 's3PublicEndpoint' | 'cacheMb'>;

/** What a store needs to make links. */
export interface LinkMaking {
  signLink: SignLink;
  mediaTypeOf(key: string): string;
}

export async function openStore(
  settings: StoreSettings,
  folder: FolderLayout,
  { signLink, mediaTypeOf }: LinkMaking,
  closers: Closers,
  disk?: Disk,
): Promise<Store> {
  if (!settings.storeUrl) return FolderStore.open(folder.store, folder.incoming, signLink, disk);
  // The AWS SDK is slow to load.
  const { S3Store } = await import('./s3/store.ts');
  const store = new S3Store({
    url: settings.storeUrl,
    endpoint: settings.s3Endpoint,
    publicEndpoint: settings.s3PublicEndpoint,
    cacheFolder: folder.cache,
    cacheBytes: settings.cacheMb * 2 ** 20,
    mediaTypeOf,
  });
  closers.add(() => store.close());
  return store;
}
