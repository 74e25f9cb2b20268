import type { Command } from 'commander';
import type { Settings } from '../../settings/settings.ts';
import { addExamples, addSettingOptions, type OutputOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { printWarnings } from '../output/result.ts';
import { countOf } from '../output/table.ts';
import { untilStopped } from '../stop-signal.ts';
import { settingsWithPlace } from './backup.ts';

interface RestoreOptions extends OutputOptions {
  from?: string;
  check?: boolean;
}

export function addRestoreCommand(program: Command): void {
  const command: Command = program
    .command('restore')
    .description('Verify a backup, and fill an empty install from it. Safe to run again if interrupted')
    .argument('[id]', 'The backup (default: the newest)')
    .option('--from <place>', 'A folder or s3://bucket/prefix (env: CISTERN_BACKUP_URL)')
    .option('--check', 'Only verify the checksums')
    .option('--json', 'Print the result as JSON')
    .action((id: string | undefined, options: RestoreOptions) =>
      (options.check ? check : restore)(settingsWithPlace(command, options.from), id, options),
    );
  addSettingOptions(command, ['dataDir', 'storeUrl', 's3Endpoint']);
  addExamples(command, ['cistern restore --from /mnt/backups', 'cistern restore --from s3://bucket/backups --check']);
}

async function check(settings: Settings, id: string | undefined, { json }: OutputOptions): Promise<void> {
  const { withVerified } = await import('../../operator/backup/verify.ts');
  const bar = new (await import('../output/progress.ts')).ProgressBar();
  const manifest = await untilStopped((signal) =>
    withVerified(settings, id, bar, signal, async (backup) => backup.manifest),
  ).finally(() => bar.stop());
  return json ? printJson(manifest) : print(`Every file of the backup ${manifest.id} matches its checksum.`);
}

async function restore(settings: Settings, id: string | undefined, { json }: OutputOptions): Promise<void> {
  const { restoreBackup } = await import('../../operator/backup/restore.ts');
  const bar = new (await import('../output/progress.ts')).ProgressBar();
  const report = await untilStopped((signal) => restoreBackup(settings, id, bar, signal)).finally(() => bar.stop());
  if (json) return printJson(report);
  printWarnings(report.warnings);
  const restored = `${countOf(report.datasets + report.already_copied, 'dataset')}, ${countOf(report.tier_rows, 'tier row')} and ${countOf(report.reference_tables, 'reference table')}`;
  print(`Restored ${restored}, as of ${report.created_at}.\nStart the server with the same settings.`);
}
