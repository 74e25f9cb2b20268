import { LRUCache } from 'lru-cache';
import type { Db, Tables } from '../../registry/tables.ts';
import type { Copy } from './files.ts';
import type { TenantPlan } from './plan.ts';

/** When the target last erased all of a user, or zero. */
export type ErasedAt = (userId: string) => Promise<number>;

/** Such an erasure also covers the user's older rows that had yet to arrive. The audit record names them by hash. */
export async function readErasedUsers({ source, target }: Copy, plan: TenantPlan): Promise<ErasedAt> {
  const calls = await erasures(target.registry.db, plan.id);
  // What the source erased itself is not among its rows, and whatever is there came later.
  const own = new Set((await erasures(source.db, plan.source.id)).map(({ id }) => id));
  const times = new Map<string, number>();
  for (const call of calls.filter(({ id }) => !own.has(id))) {
    const { user_id: user, idempotency_key: _, ...narrowing } = JSON.parse(call.arguments);
    if (user && Object.keys(narrowing).length === 0) times.set(user, call.at);
  }
  const known = new LRUCache<string, number>({
    max: 10_000,
    fetchMethod: async (user) =>
      Math.max(0, ...(await target.audit.digestsOf(user)).map((hash) => times.get(hash) ?? 0)),
  });
  return async (user) => (times.size > 0 && user !== '' ? ((await known.fetch(user)) ?? 0) : 0);
}

function erasures(db: Db, tenantId: string): Promise<Pick<Tables['audit'], 'id' | 'at' | 'arguments'>[]> {
  return db
    .selectFrom('audit')
    .select(['id', 'at', 'arguments'])
    .where((eb) => eb.and({ tenant_id: tenantId, tool: 'forget_memory', outcome: 'ok' }))
    .orderBy('at')
    .execute();
}
