import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Call } from '../../common/call.ts';
import { newId } from '../../common/ids.ts';
import type { Services } from '../../datasets/services.ts';
import type { Db } from '../../registry/tables.ts';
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
    await copyTierMarks(from, tenant.id, to, twin.id);
    for (const mark of await readTierMarks(from, tenant.id)) {
      if (!hasRows || (staysEmbedded && twin.id === tenant.id)) continue;
      const file = { table: mark.name as TierTable, path: join(staging, newId()) };
      await exportTable(source.tiers, { ...file, tenant }, call.signal);
      count += await importTable(destination, { ...file, tenant: twin }, call.signal);
      await rm(file.path);
    }
  }
  return count;
}

export async function copyTierMarks(from: Db, tenantId: string, to: Db, twinId: string): Promise<void> {
  const marked = new Set((await readTierMarks(to, twinId)).map(({ name }) => name));
  const missing = (await readTierMarks(from, tenantId)).filter(({ name }) => !marked.has(name));
  const rows = missing.map((mark) => ({ ...mark, tenant_id: twinId }));
  if (rows.length > 0) await to.insertInto('tier_tables').values(rows).execute();
}
