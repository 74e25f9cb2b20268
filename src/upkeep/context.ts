import type { CommitContext, LeaseContext } from '../catalog/context.ts';
import type { FilesContext } from '../datasets/context.ts';
import type { Disk } from '../store/disk.ts';

export interface UpkeepContext extends FilesContext, CommitContext, LeaseContext {
  disk: Disk;
}
