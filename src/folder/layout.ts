import { join } from 'node:path';

export interface FolderLayout {
  registry: string;
  store: string;
  /** Emptied at each start, as is all below it. */
  work: string;
  incoming: string;
  staging: string;
  spill: string;
}

export function folderLayout(dataDir: string): FolderLayout {
  const work = join(dataDir, 'work');
  return {
    registry: join(dataDir, 'registry.sqlite'),
    store: join(dataDir, 'store'),
    work,
    incoming: join(work, 'incoming'),
    staging: join(work, 'staging'),
    spill: join(work, 'spill'),
  };
}
