import { TIER_VIEWS } from '../../catalog/tier-tables.ts';
import type { Selected } from '../../datasets/read/select.ts';
import { addTierCopies } from '../../registry/copies.ts';
import type { WatchedCall } from '../../registry/erasures.ts';
import type { LoadContext } from '../context.ts';

/** Records that a query's rows are about to be loaded into a tier, so that an erasure of their source names the copy. */
export async function traceLoad(
  { registry }: LoadContext,
  { parents }: Selected,
  { domain, into }: { domain: string; into: string },
  call: WatchedCall,
): Promise<void> {
  const table = Object.keys(TIER_VIEWS).find((name) => name.endsWith(`.${into}`)) ?? into;
  const sources = parents
    .filter(({ id, writtenName }) => id !== null || writtenName in TIER_VIEWS)
    .map(({ id, writtenName, version }) => ({ source: id ?? writtenName, version: version ?? 0 }));
  if (sources.length > 0)
    await registry.write(call, (tx) => addTierCopies(tx, call.tenant.id, sources, { table, domain }));
  // From here on an erasure names the load, and must not stop it half way.
  call.reading?.sources.clear();
}
