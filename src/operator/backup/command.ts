import { existsSync } from 'node:fs';
import { CisternError } from '../../common/errors.ts';
import { folderLayout } from '../../folder/layout.ts';
import type { Settings } from '../../settings/settings.ts';
import type { CopyProgress } from '../migrate/files.ts';
import { operate } from '../open.ts';
import { exportAsGuest } from './handover.ts';
import { type BackupReport, backUp } from './take.ts';

/** Takes a backup from outside the server, whether or not one runs. */
export async function backUpAsGuest(
  settings: Settings,
  progress: CopyProgress,
  signal: AbortSignal,
): Promise<BackupReport> {
  const { dataDir, registryUrl } = settings;
  // A mistyped folder must not pass for an empty install.
  if (!registryUrl && !existsSync(folderLayout(dataDir).registry)) {
    throw new CisternError('not_found', `${dataDir} holds no Cistern data.`, 'Name the folder with --data-dir.');
  }
  return operate(settings, signal, (services, call) =>
    backUp(services, { exportTier: exportAsGuest(services, call), progress }, call),
  );
}
