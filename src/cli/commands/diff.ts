import type { Command } from 'commander';
import type { DiffReply } from '../../datasets/history/diff.ts';
import { withConnection } from '../connect.ts';
import { addClientOptions, addExamples, type OutputOptions, wholeNumber } from '../options.ts';
import { harmlessLine } from '../output/harmless.ts';
import { print, printJson } from '../output/print.ts';
import { formatPreview, printWarnings } from '../output/result.ts';

interface DiffOptions extends OutputOptions {
  from?: number;
  to?: number;
  key?: string[];
}

export function addDiffCommand(program: Command): void {
  const command: Command = program
    .command('diff')
    .description('Compare two versions of a dataset')
    .argument('<dataset>', 'The dataset')
    .option('--from <version>', 'The version to start from (default: the one before --to)', wholeNumber)
    .option('--to <version>', 'The version to end at (default: the current one)', wholeNumber)
    .option('--key <column...>', 'The columns that identify a row, so that it can count as changed')
    .action((name: string, options: DiffOptions) => diff(command, name, options));
  addClientOptions(command);
  addExamples(command, ['cistern diff orders', 'cistern diff orders --from 1 --to 4 --key id']);
}

function diff(command: Command, name: string, { from, to, key, json }: DiffOptions): Promise<void> {
  return withConnection(command, async (connection, stop) => {
    const reply = await connection.call('diff_dataset', { name, from, to, key }, stop);
    if (json) printJson(reply);
    else printDiff(name, reply as DiffReply);
  });
}

function printDiff(name: string, { from, to, rows, columns, examples, warnings }: DiffReply): void {
  const lines = [
    `${name}, version ${from} to ${to}`,
    `rows: ${rows.added} added, ${rows.removed} removed, ${rows.changed} changed`,
    ...columns.added.map((column) => `column added: ${column}`),
    ...columns.removed.map((column) => `column removed: ${column}`),
    ...columns.renamed.map((column) => `column renamed: ${column.from} to ${column.to}`),
    ...columns.retyped.map((column) => `column retyped: ${column.name}, ${column.from} to ${column.to}`),
  ];
  print(lines.map(harmlessLine).join('\n'));
  if (examples.rows.length > 0) print(`\n${formatPreview(examples)}`);
  printWarnings([...warnings, ...examples.warnings]);
}
