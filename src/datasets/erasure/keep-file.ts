import type { CommitContext } from '../../catalog/context.ts';
import type { Call } from '../../common/call.ts';
import { SourceErased, sourcesOf } from '../../registry/erasures.ts';
import { addTransfer, hasTransfer, removeTransfer, type Transfer } from '../../registry/transfers.ts';

/** Stores a local file of rows that the call has read, where an erasure of any of its sources will find it. */
export async function keepFile(
  { registry, store, storage }: CommitContext,
  transfer: Omit<Transfer, 'datasetIds'>,
  path: string,
  call: Call,
): Promise<void> {
  // The row comes first, so that no object is ever out of an erasure's sight.
  await registry.write(call, (tx) => addTransfer(tx, call.tenant.id, { ...transfer, datasetIds: sourcesOf(call) }));
  try {
    await store.putFile(transfer.key, path, call.signal);
    if (transfer.kind === 'export') await storage.expect(call, { arrived: transfer.key });
    if (!(await hasTransfer(registry.db, transfer.id))) throw new SourceErased();
  } catch (error) {
    // If this fails too, the row stays, and takes the object along when it expires.
    await Promise.allSettled([store.remove([transfer.key]).then(() => removeTransfer(registry.db, transfer.id))]);
    throw error;
  }
}
