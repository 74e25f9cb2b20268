import type { Disk } from '../../store/disk.ts';
import { fullDisk } from '../../store/full-disk.ts';
import type { Db } from '../tables.ts';

/** The registry for records that grow with every call, even a refused one. They must not use up the room for a purge. */
export function sparingReserve(db: Db, disk: Disk): Db {
  return db.withPlugin({
    transformQuery: ({ node }) => {
      if (node.kind === 'InsertQueryNode' && disk.exhausted) throw fullDisk();
      return node;
    },
    transformResult: async ({ result }) => result,
  });
}
