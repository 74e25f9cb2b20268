import type { Call, Tenant } from '../common/call.ts';
import type { LeaseContext } from './context.ts';

/** Work that belongs to no tenant. A tenant's id is hexadecimal, so none has this one. */
export const OPERATOR: Tenant = { id: 'operator', name: 'operator' };

/** Runs work under the process's lease, and then its clean-ups, last first. */
export async function perform<Result>(
  { lease, log }: LeaseContext,
  who: Pick<Call, 'tenant' | 'caller' | 'signal'> & Partial<Pick<Call, 'report' | 'changed'>>,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  const { leaseId, release } = await lease.hold();
  const cleanUps: (() => unknown)[] = [release];
  try {
    return await work({
      report: () => {},
      changed: () => {},
      ...who,
      leaseId,
      defer: (cleanUp) => cleanUps.push(cleanUp),
    });
  } finally {
    for (const cleanUp of cleanUps.reverse()) {
      try {
        await cleanUp();
      } catch (error) {
        log.warn({ err: error }, 'A clean-up failed.');
      }
    }
  }
}

/** Work on a tenant's data that no caller of that tenant stands behind. */
export function forTenant<Result>(
  context: LeaseContext,
  tenant: Tenant,
  signal: AbortSignal,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  return perform(
    context,
    { tenant, caller: { tenant: tenant.name, subject: OPERATOR.name, scope: 'admin' }, signal },
    work,
  );
}

export function asOperator<Result>(
  context: LeaseContext,
  signal: AbortSignal,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  return forTenant(context, OPERATOR, signal, work);
}
