import { writeMetadata } from '../catalog/metadata.ts';
import { asOperator } from '../catalog/perform.ts';
import { CisternError } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { rehome } from '../datasets/reference/rehome.ts';
import { readFiles } from '../registry/files.ts';
import { identOf, pointTable, readOperatorTables } from '../registry/iceberg-catalog.ts';
import { settleMeta, writeMeta } from '../registry/meta.ts';
import { readVersions, updateStorage } from '../registry/versions.ts';
import { KEYS } from '../store/keys.ts';
import type { UpkeepContext } from './context.ts';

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
  if (earlierRoot === root) return;
  const tables = await readOperatorTables(registry.db);
  const never = new AbortController().signal;
  await asOperator(context, never, () => rewriteMetadata(context));
  for (const fault of await asOperator(context, never, (call) => rehome(context, tables, earlierRoot, call))) {
    context.log.warn(fault);
  }
  await writeMeta(registry.db, 'store_root', root);
}

/** Iceberg metadata holds absolute paths. It follows from the registry alone, so it is simply written again. */
async function rewriteMetadata(context: UpkeepContext): Promise<void> {
  const { registry, store } = context;
  const datasets = await registry.db
    .selectFrom('datasets')
    .select(['id', 'tenant_id', 'live_name', 'version'])
    .execute();
  for (const { id, tenant_id: tenantId, live_name: name, version: latest } of datasets) {
    for (const version of await readVersions(registry.db, id, 1, latest)) {
      const rewritten = await writeMetadata(context, tenantId, version, await readFiles(registry.db, version));
      await updateStorage(registry.db, rewritten);
      if (name === null || version.version < latest) continue;
      await pointTable(registry.db, identOf(tenantId, name), store.uri(rewritten.metadataKey));
    }
  }
}
