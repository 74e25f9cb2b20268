import type { Call } from '../common/call.ts';
import { type Dataset, deleteDataset, findDataset, findForgotten, saveDataset } from '../registry/datasets.ts';
import { dropFinishedReads } from '../registry/jobs.ts';
import type { Db } from '../registry/tables.ts';
import { removeExportsOf } from '../registry/transfers.ts';
import { KEYS } from '../store/keys.ts';
import { removePrefix } from '../store/store.ts';
import { dependentsOf, isoTime } from './describe.ts';
import { noSuchDataset } from './find.ts';
import { restorableUntil } from './history/retention.ts';
import { freeName, withdraw } from './publish.ts';
import type { Services } from './services.ts';
import { inTurn } from './write.ts';

export type ForgetReply = {
  forgotten: string;
  restorable_until: string | null;
  dependents: string[];
  warnings: string[];
};

/** A purge also takes the forgotten datasets that had this name. */
export function forget(services: Services, name: string, purge: boolean, call: Call): Promise<ForgetReply> {
  const { settings, registry } = services;
  const tenantId = call.tenant.id;
  const find = async (db: Db): Promise<Dataset[]> => {
    const live = await findDataset(db, tenantId, name);
    return [...(live ? [live] : []), ...(purge ? await findForgotten(db, tenantId, name) : [])];
  };
  return inTurn(services, name, call, async () => {
    if ((await find(registry.db)).length === 0) throw await noSuchDataset(services, name, call);
    let erased: Erased[] = [];
    const reply = await registry.commit(call, async (tx): Promise<ForgetReply> => {
      await freeName(tx, tenantId, name);
      const datasets = await find(tx);
      const warnings: string[] = [];
      const dependents = await dependentsOf(tx, datasets, warnings, call);
      const live = datasets.find(({ forgottenAt }) => forgottenAt === null);
      const forgotten = live && { ...live, forgottenAt: Date.now() };
      if (forgotten) await withdraw(tx, forgotten).then(() => saveDataset(tx, forgotten));
      erased = purge ? await erase(tx, datasets) : [];
      if (purge && dependents.length > 0) warnings.push('The dependents keep their own copies of its rows.');
      const until = forgotten && !purge ? restorableUntil(settings, forgotten) : null;
      return { forgotten: name, restorable_until: until === null ? null : isoTime(until), dependents, warnings };
    });
    // The dataset is gone by now, so an outage of the store must not read as a call that changed nothing.
    await removeBytes(services, erased).catch((error: unknown) => {
      services.log.error({ err: error }, 'The files of a purged dataset could not be removed.');
      reply.warnings.push('The dataset is gone, but the store did not remove all its files. Upkeep will try again.');
    });
    return reply;
  });
}

interface Erased extends Pick<Dataset, 'id' | 'tenantId'> {
  exportKeys: string[];
}

async function erase(tx: Db, datasets: Dataset[]): Promise<Erased[]> {
  const erased: Erased[] = [];
  for (const { id, tenantId } of datasets) {
    await deleteDataset(tx, id);
    await dropFinishedReads(tx, tenantId);
    erased.push({ id, tenantId, exportKeys: await removeExportsOf(tx, tenantId, id) });
  }
  return erased;
}

async function removeBytes({ registry, store, caches }: Services, erased: Erased[]): Promise<void> {
  if (erased.length > 0) await registry.scrub();
  for (const { id, tenantId, exportKeys } of erased) {
    caches.dropErased(tenantId, [id]);
    await store.remove(exportKeys);
    await removePrefix(store, KEYS.table(tenantId, id));
  }
}
