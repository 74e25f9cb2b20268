import type { Command } from 'commander';
import { withConnection } from '../connect.ts';
import { addImportOptions, type ImportFlags, optionsOfFlags, typesOfFlags } from '../import-options.ts';
import { addClientOptions, addExamples, type ConnectionOptions, type OutputOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { printWarnings } from '../output/result.ts';
import { countOf } from '../output/table.ts';
import { planUploads } from '../transfer/plan.ts';

interface UploadOptions extends ConnectionOptions, OutputOptions, ImportFlags {
  name?: string;
  mode?: string;
  key?: string[];
  tags?: string[];
  description?: string;
}

export function addUploadCommand(program: Command): void {
  const command: Command = program
    .command('upload')
    .description('Store files as datasets')
    .argument('<files...>', 'CSV, Excel, JSON, Parquet or Arrow files')
    .option('--name <name>', "The dataset. Several files are appended to it (default: from each file's name)")
    .option('--mode <mode>', 'As for remember_dataset, such as replace or append (default: create)')
    .option('--key <columns>', 'The columns that identify a row, separated by commas', commaList)
    .option('--tags <tags>', 'Tags, separated by commas', commaList)
    .option('--description <text>', 'What the data is')
    .action((paths: string[], options: UploadOptions) => upload(command, paths, options));
  addImportOptions(command);
  addClientOptions(command);
  addExamples(command, [
    'cistern upload orders.csv customers.xlsx',
    'cistern upload 2026-*.parquet --name events --mode replace --url https://cistern.example.com',
    'cistern upload sales.csv --option date_order=dmy --type zip=varchar',
  ]);
}

async function upload(command: Command, paths: string[], flags: UploadOptions): Promise<void> {
  const { key, tags, description, json } = flags;
  const plan = await planUploads(paths, flags.name, flags.mode);
  const shared = { key, tags, description, types: typesOfFlags(flags), options: await optionsOfFlags(flags) };
  // Loaded late, so that help does not wait for an HTTP client.
  const { inFlags, uploadFile } = await import('../transfer/upload.ts');
  await withConnection(command, async (connection, stop) => {
    const stored: object[] = [];
    try {
      for (const planned of plan) {
        const reply = await uploadFile({ connection, stop, ownerMayChange: flags.url === undefined }, planned, shared);
        stored.push({ file: planned.path, ...reply });
        if (json) continue;
        const rows = countOf(Number(reply.row_count), 'row');
        print(`${planned.path}: ${reply.name} is at version ${reply.version}, with ${rows}`);
        if (Array.isArray(reply.warnings)) printWarnings(reply.warnings.map(inFlags));
      }
    } finally {
      // After a failure too, so that a script learns which files were stored.
      if (json) printJson({ uploads: stored });
    }
  });
}

function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())].filter(Boolean);
}
