import type { Command } from 'commander';
import { addExamples, addSettingOptions, type OutputOptions, settingsOf } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { printWarnings } from '../output/result.ts';
import { untilStopped } from '../stop-signal.ts';

/** A running server says every ten seconds which files its calls may need. */
const PATIENCE_MS = 15_000;

export function addGcCommand(program: Command): void {
  const command: Command = program
    .command('gc')
    .description('Expire old versions, compact small files, and remove what nothing needs. Safe beside a server')
    .option('--json', 'Print the result as JSON')
    .action((options: OutputOptions) => gc(command, options));
  addSettingOptions(command, ['dataDir', 'retentionDays']);
  addExamples(command, ['cistern gc']);
}

async function gc(command: Command, { json }: OutputOptions): Promise<void> {
  const { withServices } = await import('../../operator/open.ts');
  const { runUpkeep } = await import('../../upkeep/run.ts');
  const report = await untilStopped((signal) =>
    withServices(settingsOf(command), (services) => runUpkeep(services, signal, PATIENCE_MS)),
  );
  const { failures, ...counts } = report;
  if (failures.length > 0) process.exitCode = 1;
  if (json) return printJson(report);
  printWarnings(failures);
  for (const [what, count] of Object.entries(counts)) print(`${String(count).padStart(8)} ${what.replace('_', ' ')}`);
}
