import type { Command } from 'commander';
import { withConnection } from '../connect.ts';
import { addClientOptions, addExamples, type OutputOptions, wholeNumber } from '../options.ts';
import { printJson } from '../output/print.ts';
import { printResult } from '../output/result.ts';
import { readText } from '../tool-arguments.ts';

interface QueryOptions extends OutputOptions {
  limit?: number;
  offset?: number;
  resultId?: string;
}

export function addQueryCommand(program: Command): void {
  const command: Command = program
    .command('query')
    .description('Run one SELECT over the datasets')
    .argument('<sql>', 'The query, or @file or - (stdin) holding it')
    .option('--limit <rows>', 'How many rows to show', wholeNumber)
    .option('--offset <rows>', 'How many rows to skip', wholeNumber)
    .option('--result-id <id>', 'Page the result that an earlier page named')
    .action((word: string, options: QueryOptions) => query(command, word, options));
  addClientOptions(command);
  addExamples(command, [
    `cistern query 'select region, sum(amount) from orders group by region'`,
    'cistern query @report.sql --limit 1000 --json',
  ]);
}

async function query(command: Command, word: string, { limit, offset, resultId, json }: QueryOptions): Promise<void> {
  const sql = await readText(word);
  await withConnection(command, async (connection, stop) => {
    (json ? printJson : printResult)(
      await connection.call('query_memory', { sql, limit, offset, result_id: resultId }, stop),
    );
  });
}
