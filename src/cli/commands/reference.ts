import type { Command } from 'commander';
import { addImportOptions, type ImportFlags, readHintsOf } from '../import-options.ts';
import { withBackends } from '../operator.ts';
import { addExamples, addSettingOptions, type OutputOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { printWarnings } from '../output/result.ts';
import { countOf, formatTable } from '../output/table.ts';

interface LoadOptions extends ImportFlags, OutputOptions {
  replace?: boolean;
}

const COLUMNS = [{ title: 'name' }, { title: 'rows', alignRight: true }, { title: 'visible' }];

export function addReferenceCommand(program: Command): void {
  const group = program.command('reference').description('Manage the reference tables, which every tenant may read');
  const loading = group
    .command('load <schema.table> <file...>')
    .description('Load a file, or several Parquet files, as a table')
    .option('--replace', 'Take the place of a table of that name')
    .action(load);
  addImportOptions(loading);
  group.command('ls').description('List the tables').action(list);
  group.command('drop <schema.table>').description('Remove a table').action(drop);
  for (const command of group.commands) {
    addSettingOptions(command.option('--json', 'Print the result as JSON'), ['dataDir', 'referenceSchemas']);
  }
  addExamples(group, ['cistern reference load ref_market.prices prices.csv', 'cistern reference ls']);
}

async function load(name: string, files: string[], options: LoadOptions, command: Command): Promise<void> {
  const { loadReference } = await import('../../operator/reference.ts');
  const request = { name, files, replace: options.replace ?? false, hints: await readHintsOf(options) };
  const table = await withBackends(command, (services, call) => loadReference(services, request, call));
  if (options.json) return printJson(table);
  printWarnings(table.warnings);
  print(`Loaded ${table.name}: ${countOf(table.row_count ?? 0, 'row')}.`);
}

async function list({ json }: OutputOptions, command: Command): Promise<void> {
  const { listReference } = await import('../../operator/reference.ts');
  const tables = await withBackends(command, listReference);
  if (json) return printJson({ tables });
  printWarnings(tables.flatMap(({ warnings }) => warnings));
  const rows = tables.map(({ name, row_count, visible }) => [name, row_count, visible ? 'yes' : 'no']);
  print(rows.length === 0 ? 'No reference tables yet.' : formatTable(COLUMNS, rows));
}

async function drop(name: string, { json }: OutputOptions, command: Command): Promise<void> {
  const { referenceIdent } = await import('../../operator/reference.ts');
  const { dropReference } = await import('../../datasets/reference/write.ts');
  await withBackends(command, (services, call) => dropReference(services, referenceIdent(name), call));
  if (json) printJson({ dropped: name.toLowerCase() });
  else print(`Dropped ${name.toLowerCase()}.`);
}
