import { CisternError } from '../common/errors.ts';
import type { Db } from '../registry/tables.ts';
import type { Settings } from '../settings/settings.ts';

/** For the transaction of a write, after it: a refusal rolls it back. */
export async function checkQuotas(
  { tenantDatasets, tenantStorageMb }: Settings,
  tx: Db,
  tenantId: string,
  adds: { dataset: boolean; bytes: boolean },
): Promise<void> {
  const owned = tx.selectFrom('datasets').where('tenant_id', '=', tenantId);
  if (adds.dataset && tenantDatasets !== undefined) {
    const live = owned
      .where('live_name', 'is not', null)
      .where((eb) => eb('expires_at', 'is', null).or('expires_at', '>', Date.now()));
    const { count } = await live.select((eb) => eb.fn.countAll().as('count')).executeTakeFirstOrThrow();
    if (Number(count) > tenantDatasets) {
      const message = `Your tenant may have ${tenantDatasets} datasets. Nothing was written.`;
      throw new CisternError('limit_exceeded', message, 'Forget one, or ask the operator for more.');
    }
  }
  if (!adds.bytes || tenantStorageMb === undefined) return;
  const files = tx
    .selectFrom('data_files')
    .select(['store_key', 'size_bytes'])
    .distinct()
    .where('dataset_id', 'in', owned.select('id'));
  const { bytes } = await tx
    .selectFrom(files.as('files'))
    .select((eb) => eb.fn.sum('size_bytes').as('bytes'))
    .executeTakeFirstOrThrow();
  if (Number(bytes) <= tenantStorageMb * 2 ** 20) return;
  throw new CisternError(
    'limit_exceeded',
    `Your tenant may store ${tenantStorageMb} MB, and this would make it ${(Number(bytes) / 2 ** 20).toFixed(1)} MB. Nothing was written.`,
    'Kept versions and forgotten datasets count too: forget_dataset with purge frees them now.',
  );
}

/** For the transaction that adds a dataset, after it: a refusal rolls it back. */
export async function checkDatasetCount({ tenantDatasets }: Settings, tx: Db, tenantId: string): Promise<void> {
  if (tenantDatasets === undefined) return;
  const { count } = await tx
    .selectFrom('datasets')
    .select((eb) => eb.fn.countAll().as('count'))
    .where('tenant_id', '=', tenantId)
    .where('live_name', 'is not', null)
    .where((eb) => eb('expires_at', 'is', null).or('expires_at', '>', Date.now()))
    .executeTakeFirstOrThrow();
  if (Number(count) <= tenantDatasets) return;
  const message = `Your tenant may have ${tenantDatasets} datasets. Nothing was written.`;
  throw new CisternError('limit_exceeded', message, 'Forget one, or ask the operator for more.');
}
