/** Records where rows are about to be copied to, so that an erasure of their source names the copy. */
import { TIER_VIEWS } from '../../catalog/tier-tables.ts';
import type { Call } from '../../common/call.ts';
import type { Selected } from '../../datasets/read/select.ts';
import { addTierCopies, readTierSources } from '../../registry/copies.ts';
import type { WatchedCall } from '../../registry/erasures.ts';
import type { TierContext } from '../context.ts';

export async function traceLoad(
  { registry, tierTurns }: TierContext,
  { parents }: Selected,
  { domain, into }: { domain: string; into: string },
  call: WatchedCall,
): Promise<void> {
  const table = Object.keys(TIER_VIEWS).find((name) => name.endsWith(`.${into}`)) ?? into;
  const sources = parents
    .filter(({ id, writtenName }) => id !== null || writtenName.toLowerCase() in TIER_VIEWS)
    .map(({ id, writtenName, version }) => ({ source: id ?? writtenName.toLowerCase(), version: version ?? 0 }));
  const record = (): Promise<void> =>
    registry.write(call, (tx) => addTierCopies(tx, call.tenant.id, sources, { table, domain }));
  // A case that has been traced already must be finished before these events arrive.
  if (sources.length > 0) await (into === 'events' ? tierTurns.take(call, ['cases'], record) : record());
  // From here on an erasure names the load, and must not stop it half way.
  call.reading?.sources.clear();
}

/** A case may hold whatever was loaded into its domain's events before it. For the case's own turn. */
export async function traceCase({ registry }: TierContext, domain: string, call: Call): Promise<void> {
  const sources = await readTierSources(registry.db, call.tenant.id, { table: 'hot.events', domain });
  if (sources.length === 0) return;
  await registry.write(call, (tx) => addTierCopies(tx, call.tenant.id, sources, { table: 'hot.cases', domain }));
}
