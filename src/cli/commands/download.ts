import { extname } from 'node:path';
import type { Command } from 'commander';
import { CisternError } from '../../common/errors.ts';
import { withConnection } from '../connect.ts';
import { addClientOptions, addExamples, type ConnectionOptions, type OutputOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { formatBytes } from '../output/progress.ts';
import { printWarnings } from '../output/result.ts';
import { countOf } from '../output/table.ts';
import { readText } from '../tool-arguments.ts';

interface DownloadOptions extends ConnectionOptions, OutputOptions {
  sql?: string;
  output?: string;
  format?: string;
  force?: boolean;
  escapeFormulas: boolean;
}

const OTHER_EXTENSIONS = new Map([
  ['jsonl', 'ndjson'],
  ['feather', 'arrow'],
]);

export function addDownloadCommand(program: Command): void {
  const command: Command = program
    .command('download')
    .description('Save a dataset, or the result of a query, as a file')
    .argument('[dataset]', 'The dataset to save')
    .option('--sql <sql>', 'Save the result of this query instead, or of the one in @file or - (stdin)')
    .option('-o, --output <file>', 'Where to save it (default: DATASET.FORMAT, or result.FORMAT)')
    .option(
      '--format <format>',
      "parquet, csv, json, ndjson, arrow or xlsx (default: the file's extension, or parquet)",
    )
    .option('--force', 'Replace the file if it exists')
    .option('--no-escape-formulas', 'In CSV, leave text such as =1+1 as it is')
    .action((name: string | undefined, options: DownloadOptions) => download(command, name, options));
  addClientOptions(command);
  addExamples(command, [
    'cistern download orders',
    `cistern download --sql 'select * from orders where amount > 100' -o large.csv`,
  ]);
}

async function download(command: Command, name: string | undefined, flags: DownloadOptions): Promise<void> {
  if ((name === undefined) === (flags.sql === undefined)) {
    throw new CisternError('invalid_argument', 'Name either a dataset or --sql.', 'Add --help for examples.');
  }
  const extension = extname(flags.output ?? '')
    .slice(1)
    .toLowerCase();
  const fmt = flags.format ?? OTHER_EXTENSIONS.get(extension) ?? (extension || 'parquet');
  const file = flags.output ?? `${name ?? 'result'}.${fmt}`;
  const sql = flags.sql === undefined ? undefined : await readText(flags.sql);
  const args = { name, sql, fmt, options: flags.escapeFormulas ? undefined : { escape_formulas: false } };
  // Loaded late, so that help does not wait for an HTTP client.
  const { downloadFile } = await import('../transfer/download.ts');
  await withConnection(command, async (connection, stop) => {
    const reply = await downloadFile(
      { connection, stop, ownerMayChange: flags.url === undefined },
      args,
      file,
      flags.force ?? false,
    );
    const { format, row_count, size_bytes, warnings } = reply;
    if (flags.json) return printJson({ file, format, row_count, size_bytes, warnings });
    print(`${file}: ${countOf(row_count, 'row')}, ${formatBytes(size_bytes)}`);
    printWarnings(warnings);
  });
}
