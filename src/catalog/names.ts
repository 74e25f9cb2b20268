/** How a dataset takes a name, and gives it up. */

import { CisternError } from '../common/errors.ts';
import type { Dataset } from '../registry/datasets.ts';
import { findDataset, findExpired, saveDataset } from '../registry/datasets.ts';
import { dropTable, identOf } from '../registry/iceberg-catalog.ts';
import { loseSource } from '../registry/staleness.ts';
import type { Db } from '../registry/tables.ts';

/** What goes with a dataset's name, when it is forgotten or ends. */
export async function withdraw(tx: Db, { id, tenantId, name }: Dataset): Promise<void> {
  await loseSource(tx, id);
  await dropTable(tx, identOf(tenantId, name));
}

/** Takes the name from a scratch dataset that has ended. */
export async function freeName(tx: Db, tenantId: string, name: string): Promise<void> {
  const ended = await findExpired(tx, tenantId, name);
  if (ended) await withdraw(tx, ended).then(() => saveDataset(tx, { ...ended, forgottenAt: ended.expiresAt }));
}

/** Gives up the old name, once the new one is known to be free. */
export async function moveName(tx: Db, tenantId: string, from: string, to: string): Promise<void> {
  if (await findDataset(tx, tenantId, to)) throw alreadyExists(to, 'Choose another name, or forget that one.');
  await freeName(tx, tenantId, to);
  await dropTable(tx, identOf(tenantId, from));
}

export function alreadyExists(
  name: string,
  hint = 'Choose another name. Pass mode "replace" or "append" to write to this one.',
): CisternError {
  return new CisternError('already_exists', `A dataset named "${name}" exists already.`, hint);
}
