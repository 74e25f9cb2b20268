import { CisternError } from '../../common/errors.ts';
import { NO_TENANT, readArrival, readArrivals, recordArrival } from '../../registry/arrivals.ts';
import { readMeta, writeMeta } from '../../registry/meta.ts';
import type { Db } from '../../registry/tables.ts';
import { INSTALL_ITEM } from '../migrate/copy.ts';
import type { BackupManifest } from './format.ts';
import { isEmpty } from './registry-copy.ts';

/** Among the arrivals, when the restore began. */
export const BEGUN_ITEM = 'restore';

const START_AFRESH = 'a new data folder, or a new store, registry and ClickHouse database.';

/** Marks the install, which tells what an interrupted restore left from data that must not be mixed with a backup. */
export async function begin(db: Db, manifest: BackupManifest): Promise<void> {
  const unfinished = await readMeta(db, 'restoring');
  if (unfinished === manifest.id) return checkNothingErased(db, manifest);
  if (!(await isEmpty(db))) {
    if (!unfinished) throw refusal('The install holds data');
    const hint = `Name that backup to finish it, or use ${START_AFRESH}`;
    throw refusal(`The install holds part of the backup ${unfinished}`, hint);
  }
  if (!unfinished && (await readArrivals(db, NO_TENANT, INSTALL_ITEM)).size > 0) {
    throw refusal('The install has been filled before, and what it erased since must not come back');
  }
  await recordArrival(db, NO_TENANT, BEGUN_ITEM, String(Date.now()));
  await writeMeta(db, 'restoring', manifest.id);
}

/** Arrivals keep away what came and was erased. An erasure could not reach the tier rows that had yet to come. */
async function checkNothingErased(db: Db, { created_at: takenAt }: BackupManifest): Promise<void> {
  const begunAt = Number((await readArrival(db, NO_TENANT, BEGUN_ITEM)) ?? Date.parse(takenAt));
  const erasures = db.selectFrom('audit').select('id').where('tool', '=', 'forget_memory').where('at', '>=', begunAt);
  if (await erasures.limit(1).executeTakeFirst()) {
    throw refusal('forget_memory was called here since the restore broke off, and going on could undo that');
  }
}

function refusal(cause: string, hint = `Use ${START_AFRESH}`): CisternError {
  return new CisternError('conflict', `${cause}, so nothing was restored.`, hint);
}
