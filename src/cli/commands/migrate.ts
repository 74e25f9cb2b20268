import type { Command } from 'commander';
import { addExamples, addSettingOptions, type OutputOptions, settingsOf } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { printWarnings } from '../output/result.ts';
import { countOf } from '../output/table.ts';
import { untilStopped } from '../stop-signal.ts';

export function addMigrateCommand(program: Command): void {
  const command: Command = program
    .command('migrate')
    .description('Copy the data folder, with versions and lineage, to S3, a registry and ClickHouse. Safe to run again')
    .option('--json', 'Print the result as JSON')
    .action((options: OutputOptions) => migrate(command, options));
  addSettingOptions(command, ['dataDir', 'storeUrl', 's3Endpoint']);
  addExamples(command, ['CISTERN_REGISTRY_URL=postgres://… cistern migrate --store-url s3://bucket/cistern']);
}

async function migrate(command: Command, { json }: OutputOptions): Promise<void> {
  const { migrateFolder } = await import('../../operator/migrate/run.ts');
  const { ProgressBar } = await import('../output/progress.ts');
  const bar = new ProgressBar();
  const report = await untilStopped((signal) => migrateFolder(settingsOf(command), bar, signal)).finally(() =>
    bar.stop(),
  );
  if (json) return printJson(report);
  printWarnings(report.warnings);
  const earlier =
    report.already_copied > 0 ? ` ${countOf(report.already_copied, 'more dataset')} had been copied before.` : '';
  const copied = `${countOf(report.datasets, 'dataset')}, ${countOf(report.tier_rows, 'tier row')} and ${countOf(report.reference_tables, 'reference table')}`;
  print(`Copied ${copied}.${earlier}\nStart the server with the same settings. The data folder still holds its data.`);
}
