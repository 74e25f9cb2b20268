import type { Call } from '../common/call.ts';
import { findReply } from '../registry/receipts.ts';
import type { TierContext } from './context.ts';

/** Runs a write and keeps its reply. A retry that arrives meanwhile, at any replica, waits and writes nothing. */
export function writeOnce<Reply>(
  { registry, tierTurns }: TierContext,
  call: Call,
  write: () => Promise<Reply>,
): Promise<Reply> {
  const commit = async (): Promise<Reply> => {
    const reply = await write();
    return registry.commit(call, async () => reply);
  };
  if (!call.receipt) return commit();
  return tierTurns.take(
    call,
    ['retries', call.receipt.key],
    async () => (await findReply<Reply>(registry.db, call)) ?? commit(),
  );
}
