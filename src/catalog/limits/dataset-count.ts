import { CisternError } from '../../common/errors.ts';
import type { Db } from '../../registry/tables.ts';
import type { Settings } from '../../settings/settings.ts';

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
