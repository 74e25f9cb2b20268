import type { Call } from '../../common/call.ts';
import { isLeaseLive } from '../../registry/leases.ts';
import { settleMeta } from '../../registry/meta.ts';
import type { OperatorContext } from '../context.ts';

const NOBODY = '';

/** The calls of one process share a lease, so the registry cannot tell them apart. */
const busy = new WeakSet<OperatorContext>();

/**
 * Makes this call the install's only backup until it ends, unless there is one. Pruning would take the files of a
 * second. The turn of a process that dies lapses with its lease.
 */
export async function takeTurn(context: OperatorContext, { leaseId, defer }: Call): Promise<boolean> {
  if (busy.has(context)) return false;
  busy.add(context);
  defer(() => busy.delete(context));
  const { db } = context.registry;
  const pass = async (from: string, to: string): Promise<boolean> => {
    const update = db.updateTable('meta').set({ value: to }).where('name', '=', 'backup_lease');
    return (await update.where('value', '=', from).executeTakeFirst()).numUpdatedRows > 0n;
  };
  const holder = await settleMeta(db, 'backup_lease', NOBODY);
  if (holder !== leaseId && ((await isLeaseLive(db, holder)) || !(await pass(holder, leaseId)))) return false;
  defer(() => pass(leaseId, NOBODY));
  return true;
}
