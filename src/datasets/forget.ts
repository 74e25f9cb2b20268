import type { Call } from '../common/call.ts';
import { deleteDataset, findDataset, saveDataset } from '../registry/datasets.ts';
import { dropTable, identOf } from '../registry/iceberg-catalog.ts';
import { markStale, readFollowers } from '../registry/lineage.ts';
import { removeExportsOf } from '../registry/transfers.ts';
import { KEYS } from '../store/keys.ts';
import { removePrefix } from '../store/store.ts';
import { dependentsOf, isoTime } from './describe.ts';
import { noSuchDataset } from './find.ts';
import type { Services } from './services.ts';
import { inTurn } from './write.ts';

const DAY_MS = 86_400_000;

export type ForgetReply = {
  forgotten: string;
  restorable_until: string | null;
  dependents: string[];
  warnings: string[];
};

export function forget(services: Services, name: string, purge: boolean, call: Call): Promise<ForgetReply> {
  const { settings, registry, store } = services;
  const tenantId = call.tenant.id;
  return inTurn(services, name, call, async () => {
    if (!(await findDataset(registry.db, tenantId, name))) throw await noSuchDataset(services, name, call);
    let removeBytes = async (): Promise<void> => {};
    const reply = await registry.commit(call, async (tx) => {
      const dataset = await findDataset(tx, tenantId, name);
      const warnings: string[] = [];
      if (!dataset) return { forgotten: name, restorable_until: null, dependents: [], warnings };
      const now = Date.now();
      const dependents = await dependentsOf(tx, dataset, warnings);
      await markStale(tx, await readFollowers(tx, dataset.id));
      await dropTable(tx, identOf(tenantId, name));
      if (purge) {
        await deleteDataset(tx, dataset.id);
        const exports = await removeExportsOf(tx, tenantId, dataset.id);
        removeBytes = () => store.remove(exports).then(() => removePrefix(store, KEYS.table(tenantId, dataset.id)));
      } else {
        await saveDataset(tx, { ...dataset, forgottenAt: now });
      }
      const until = purge || settings.retentionDays === 0 ? null : isoTime(now + settings.retentionDays * DAY_MS);
      return { forgotten: name, restorable_until: until, dependents, warnings };
    });
    // The dataset is gone by now, so an outage of the store must not read as a call that changed nothing.
    await removeBytes().catch((error: unknown) => {
      services.log.error({ err: error }, 'The files of a purged dataset could not be removed.');
      reply.warnings.push('The dataset is gone, but the store did not remove all its files. Tell the operator.');
    });
    return reply;
  });
}
