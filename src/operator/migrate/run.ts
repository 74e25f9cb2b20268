import { existsSync } from 'node:fs';
import { constants, copyFile } from 'node:fs/promises';
import type { Call } from '../../common/call.ts';
import { CisternError } from '../../common/errors.ts';
import type { Services } from '../../datasets/services.ts';
import { folderLayout } from '../../folder/layout.ts';
import { claimFolder } from '../../folder/ownership.ts';
import type { Settings } from '../../settings/settings.ts';
import { operate } from '../open.ts';
import { type CopyReport, copyInstall, type Install, type Progress } from './copy.ts';
import { copyTiers } from './tiers.ts';

export type MigrationReport = CopyReport & { tier_rows: number };

/** Copies the install in the data folder to the store and the registry that the settings name. The folder keeps its data. */
export async function migrateFolder(
  settings: Settings,
  progress: Progress,
  signal: AbortSignal,
): Promise<MigrationReport> {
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
  return operate(embedded, signal, (source) =>
    operate(settings, signal, async (target, call) => ({
      ...(await copyInstall(asInstall(source, call), target, progress, call)),
      tier_rows: await copyTiers(source, target, call),
    })),
  ).finally(claim.release);
}

function asInstall({ registry, store }: Services, call: Call): Install {
  const copyTo = async (key: string, path: string): Promise<void> => {
    const [original = ''] = await store.localPaths([key], call);
    await copyFile(original, path, constants.COPYFILE_FICLONE);
  };
  return { db: registry.db, store: { list: (prefix) => store.list(prefix), uri: (key) => store.uri(key), copyTo } };
}
