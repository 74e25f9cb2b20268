import { join } from 'node:path';

export interface FolderLayout {
  registry: string;
  store: string;
  /** Embedded ClickHouse's own files. */
  tiers: string;
  /** Emptied at each start, as is all below it. */
  work: string;
  incoming: string;
  staging: string;
  spill: string;
  cache: string;
}

/** A `guest` works beside the folder's owner, and keeps its working files apart. */
export function folderLayout(dataDir: string, guest = ''): FolderLayout {
  const work = join(dataDir, 'work', guest);
  return {
    registry: join(dataDir, 'registry.sqlite'),
    store: join(dataDir, 'store'),
    tiers: join(dataDir, 'tiers'),
    work,
    incoming: join(work, 'incoming'),
    staging: join(work, 'staging'),
    spill: join(work, 'spill'),
    cache: join(work, 'cache'),
  };
}
