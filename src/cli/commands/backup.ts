import type { Command } from 'commander';
import { checkBackupPlace } from '../../settings/combinations.ts';
import type { Settings } from '../../settings/settings.ts';
import { addExamples, addSettingOptions, type OutputOptions, settingsOf } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { printWarnings } from '../output/result.ts';
import { countOf, formatTable } from '../output/table.ts';
import { untilStopped } from '../stop-signal.ts';

interface BackupOptions extends OutputOptions {
  to?: string;
  list?: boolean;
}

export function addBackupCommand(program: Command): void {
  const command: Command = program
    .command('backup')
    .description('Back up datasets, reference tables, tiers and the registry. Safe beside a server')
    .option('--to <place>', 'A folder or s3://bucket/prefix (env: CISTERN_BACKUP_URL)')
    .option('--list', 'List the backups there, newest first, and take none')
    .option('--json', 'Print the result as JSON')
    .action((options: BackupOptions) =>
      (options.list ? list : backup)(settingsWithPlace(command, options.to), options),
    );
  addSettingOptions(command, ['dataDir', 'backupKeep']);
  addExamples(command, ['cistern backup --to /mnt/backups', 'cistern backup --to s3://bucket/backups --list']);
}

export function settingsWithPlace(command: Command, place: string | undefined): Settings {
  if (place) command.setOptionValue('backupUrl', place);
  const settings = settingsOf(command);
  checkBackupPlace(settings);
  return settings;
}

async function backup(settings: Settings, { json }: OutputOptions): Promise<void> {
  const { backUpAsGuest } = await import('../../operator/backup/command.ts');
  const { ProgressBar, formatBytes } = await import('../output/progress.ts');
  const bar = new ProgressBar();
  const report = await untilStopped((signal) => backUpAsGuest(settings, bar, signal)).finally(() => bar.stop());
  if (json) return printJson(report);
  printWarnings(report.warnings);
  const held = `${countOf(report.datasets, 'dataset')}, ${countOf(report.tier_tables, 'tier table')} and ${countOf(report.reference_tables, 'reference table')}`;
  print(`Backup ${report.id} holds ${held}. It added ${formatBytes(report.new_bytes)} to ${settings.backupUrl}.`);
  if (report.pruned.length > 0) print(`Pruned ${countOf(report.pruned.length, 'older backup')}.`);
}

async function list(settings: Settings, { json }: OutputOptions): Promise<void> {
  const { backupsAt } = await import('../../operator/backup/serve.ts');
  const { formatBytes } = await import('../output/progress.ts');
  const backups = await backupsAt(settings);
  if (json) return printJson({ backups });
  if (backups.length === 0) return print(`${settings.backupUrl} holds no backups.`);
  printWarnings(backups.flatMap((item) => ('problem' in item ? item.problem : [])));
  const columns = [
    ...['id', 'taken', 'install'].map((title) => ({ title })),
    ...['tenants', 'datasets', 'size'].map((title) => ({ title, alignRight: true })),
  ];
  const rows = backups
    .filter((item) => 'index' in item)
    .map((item) => [
      item.id,
      item.created_at,
      item.install_id,
      item.tenants,
      item.datasets,
      formatBytes(item.stored_bytes),
    ]);
  print(formatTable(columns, rows));
}
