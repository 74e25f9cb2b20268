import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import type { Services } from '../../datasets/services.ts';
import { readTierMarks } from '../../registry/tier-tables.ts';
import { exportTable, importTable } from '../../tiers/store/transfer.ts';
import type { TierTable } from '../../tiers/store/writer.ts';

/** Copies each tenant's tier rows, once the target knows every tenant. Gives the number of rows. */
export async function copyTiers(source: Services, target: Services, call: Call): Promise<number> {
  const [from, to] = [source.registry.db, target.registry.db];
  // Without a server, both are the folder's engine, which only one of them can open.
  const staysEmbedded = !target.settings.clickhouseUrl;
  const destination = staysEmbedded ? source.tiers : target.tiers;
  const hasRows = await source.tiers.inUse();
  const staging = await target.workers.stagingFolder(call);
  let count = 0;
  for (const tenant of await from.selectFrom('tenants').selectAll().execute()) {
    const twin = await to.selectFrom('tenants').select('id').where('name', '=', tenant.name).executeTakeFirstOrThrow();
    const marked = new Set((await readTierMarks(to, twin.id)).map(({ name }) => name));
    for (const mark of await readTierMarks(from, tenant.id)) {
      if (!marked.has(mark.name)) {
        await to
          .insertInto('tier_tables')
          .values({ ...mark, tenant_id: twin.id })
          .execute();
      }
      if (!hasRows || (staysEmbedded && twin.id === tenant.id)) continue;
      const file = { table: mark.name as TierTable, path: join(staging, newId()) };
      await exportTable(source.tiers, { ...file, tenant }, call.signal);
      count += await importTable(destination, { ...file, tenant: twin }, call.signal);
      await rm(file.path);
    }
  }
  return count;
}
