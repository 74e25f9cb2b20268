import pMap from 'p-map';
import { listedFrom, writeHistory } from '../catalog/metadata.ts';
import { asOperator, forTenant } from '../catalog/perform.ts';
import type { Call } from '../common/call.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { rehome } from '../datasets/reference/rehome.ts';
import { findDatasetsById } from '../registry/datasets.ts';
import { unmarkGarbage } from '../registry/garbage.ts';
import { identOf, pointTable, readOperatorTables } from '../registry/iceberg-catalog.ts';
import { readMeta, settleMeta, writeMeta } from '../registry/meta.ts';
import { readRecord } from '../registry/records.ts';
import { moveSnapshot } from '../registry/snapshots.ts';
import type { Tables } from '../registry/tables.ts';
import { toVersion } from '../registry/versions.ts';
import { KEYS } from '../store/keys.ts';
import type { UpkeepContext } from './context.ts';

const PARALLEL_DATASETS = 4;

/** Checks that the registry and the store belong together, and follows a store that has moved. */
export async function adoptStore(context: UpkeepContext): Promise<void> {
  const { registry, store } = context;
  const root = store.uri('');
  const installId = await settleMeta(registry.db, 'install_id', newId());
  const isNew = !(await registry.db.selectFrom('tenants').select('id').limit(1).executeTakeFirst());
  // Read second, because another replica may write the marker and then add a tenant in between.
  const marker = await store.get(KEYS.marker);
  if (!marker && isNew) await store.put(KEYS.marker, Buffer.from(JSON.stringify({ install_id: installId })));
  else if (JSON.parse(String(marker ?? '{}')).install_id !== installId) {
    // The sweep would take every file of a store that this registry knows nothing of.
    throw new CisternError(
      'unavailable',
      `The store at ${root} ${marker ? 'belongs to another registry' : "does not hold this registry's data"}.`,
      'Use the store and the registry that were made together. Nothing was changed.',
    );
  }
  const earlierRoot = await settleMeta(registry.db, 'store_root', root);
  const hasMoved = earlierRoot !== root;
  if (hasMoved || (await readMeta(registry.db, 'outdated_metadata'))) {
    await rewriteMetadata(context, hasMoved);
    await registry.db.deleteFrom('meta').where('name', '=', 'outdated_metadata').execute();
  }
  if (!hasMoved) return;
  const tables = await readOperatorTables(registry.db);
  const never = new AbortController().signal;
  for (const fault of await asOperator(context, never, (call) => rehome(context, tables, earlierRoot, call))) {
    context.log.warn(fault);
  }
  await writeMeta(registry.db, 'store_root', root);
}

/**
 * Iceberg metadata holds absolute paths, so all of it is written again when the store has moved. After a migration, only
 * the history that outside readers see is.
 */
async function rewriteMetadata(context: UpkeepContext, hasMoved: boolean): Promise<void> {
  const { registry, store } = context;
  const datasets = registry.db.selectFrom('datasets').selectAll();
  const rewrite = async (row: Tables['datasets'], call: Call): Promise<void> => {
    const record = await readRecord(registry.db, row);
    const head = record.versions.map(toVersion).at(-1);
    if (!head) return;
    const written = await writeHistory(store, row.tenant_id, record, hasMoved ? 0 : listedFrom(head).firstVersion);
    await registry.write(call, async (tx) => {
      const [now] = await findDatasetsById(tx, row.tenant_id, [row.id]);
      // A replica that started at the same time has done it, and may be serving.
      if (now?.head.metadataKey !== head.metadataKey) return;
      for (const snapshot of written) await moveSnapshot(tx, row.id, snapshot);
      await unmarkGarbage(tx, KEYS.table(row.tenant_id, row.id));
      const { metadataKey } = written.at(-1) ?? head;
      if (now.forgottenAt === null) await pointTable(tx, identOf(row.tenant_id, now.name), store.uri(metadataKey));
    });
  };
  for (const tenant of await registry.db.selectFrom('tenants').select(['id', 'name']).execute()) {
    const rows = await datasets.where('tenant_id', '=', tenant.id).execute();
    await forTenant(context, tenant, new AbortController().signal, (call) =>
      pMap(rows, (row) => rewrite(row, call), { concurrency: PARALLEL_DATASETS }),
    );
  }
}
