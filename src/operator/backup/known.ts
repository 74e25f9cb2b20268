import { NO_TENANT, readArrivals } from '../../registry/arrivals.ts';
import { recordBackups } from '../../registry/backups.ts';
import { readMeta } from '../../registry/meta.ts';
import type { OperatorContext } from '../context.ts';
import { INSTALL_ITEM } from '../migrate/copy.ts';
import type { Archive } from './archive.ts';
import { listBackups, ofInstall } from './manifests.ts';

/** Lists the archive's backups of this install, and of those that it was filled from, for erasures to name. */
export async function noteBackups({ registry: { db }, settings }: OperatorContext, archive: Archive): Promise<void> {
  const installs = [
    (await readMeta(db, 'install_id')) ?? '',
    ...(await readArrivals(db, NO_TENANT, INSTALL_ITEM)).keys(),
  ];
  const backups = await listBackups(archive);
  await recordBackups(
    db,
    settings.backupUrl ?? '',
    [...new Set(installs)].flatMap((id) => ofInstall(backups, id)),
  );
}
