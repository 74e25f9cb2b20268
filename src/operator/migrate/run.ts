import { existsSync } from 'node:fs';
import { constants, copyFile } from 'node:fs/promises';
import { tenantKey } from '../../clickhouse/sql.ts';
import { exportTable } from '../../clickhouse/transfer.ts';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import { newId } from '../../common/ids.ts';
import { folderLayout } from '../../folder/layout.ts';
import { claimFolder } from '../../folder/ownership.ts';
import { settleMeta } from '../../registry/meta.ts';
import type { Settings } from '../../settings/settings.ts';
import type { OperatorContext } from '../context.ts';
import { operate } from '../open.ts';
import { type CopyReport, copyInstall } from './copy.ts';
import type { CopyProgress, Install } from './files.ts';
import { refuseForeignTiers } from './foreign-tiers.ts';
import type { TierFiles } from './tiers.ts';

/** Copies the install in the data folder to the store and the registry that the settings name. The folder keeps its data. */
export async function migrateFolder(
  settings: Settings,
  progress: CopyProgress,
  signal: AbortSignal,
): Promise<CopyReport> {
  const { dataDir, storeUrl, registryUrl } = settings;
  if (!storeUrl || !registryUrl) {
    const hint = 'Set CISTERN_STORE_URL and CISTERN_REGISTRY_URL as the new server will have them.';
    throw new CisternError('invalid_argument', `There is no ${storeUrl ? 'registry' : 'store'} to move to.`, hint);
  }
  if (!existsSync(folderLayout(dataDir).registry)) {
    throw new CisternError('not_found', `${dataDir} holds no Cistern data.`, 'Name the folder with --data-dir.');
  }
  const claim = await claimFolder(dataDir);
  if (!claim) {
    const message = 'A Cistern process is using the data folder, and what it writes would be left behind.';
    throw new CisternError('conflict', message, 'Stop it, then run this again.');
  }
  const embedded = {
    ...settings,
    storeUrl: undefined,
    registryUrl: undefined,
    clickhouseUrl: undefined,
    coldAfterDays: undefined,
  };
  const move = async (source: OperatorContext): Promise<CopyReport> => {
    const id = await settleMeta(source.registry.db, 'install_id', newId());
    if (settings.clickhouseUrl) await checkTiers(source, id, settings, signal);
    return operate(settings, signal, (target, call) =>
      copyInstall({ ...asInstall(source, id, call), ...tierFiles(source, settings, call) }, target, progress, call),
    );
  };
  return operate(embedded, signal, move).finally(claim.release);
}

/** A folder whose server used this ClickHouse has no rows to bring, and its tables simply pass to the target. */
async function checkTiers(
  source: OperatorContext,
  sourceId: string,
  target: Settings,
  signal: AbortSignal,
): Promise<void> {
  const keys = (await source.registry.db.selectFrom('tenants').select('id').execute()).map(tenantKey);
  const bringsRows = await source.clickhouse.inUse();
  await refuseForeignTiers(target, signal, ({ owner, tenants }, targetId) => {
    if (owner !== undefined && owner !== targetId) return owner !== sourceId;
    return bringsRows && tenants.some((key) => keys.includes(key));
  });
}

function asInstall({ registry, store }: OperatorContext, id: string, call: Call): Install {
  const copyTo = async (key: string, path: string): Promise<void> => {
    const [original = ''] = await store.localPaths([key], call);
    await copyFile(original, path, constants.COPYFILE_FICLONE);
  };
  return { id, db: registry.db, store: { list: (prefix) => store.list(prefix), uri: (key) => store.uri(key), copyTo } };
}

function tierFiles({ clickhouse }: OperatorContext, { clickhouseUrl }: Settings, call: Call): TierFiles {
  return {
    // Without a server, both are the folder's engine, which only one of them can open.
    destination: clickhouseUrl ? undefined : clickhouse,
    async writeTier(file, twinId) {
      if (!(await clickhouse.inUse()) || (!clickhouseUrl && twinId === file.tenant.id)) return false;
      await exportTable(clickhouse, file, call.signal);
      return true;
    },
  };
}
