import type { Command } from 'commander';
import { addExamples } from '../options.ts';

export function addDemoCommand(program: Command): void {
  const command = program
    .command('demo')
    .description('Watch an MCP client use a throwaway Cistern; your own data is not touched')
    .action(async () => {
      const { runDemo } = await import('../demo/run.ts');
      await runDemo();
    });
  addExamples(command, ['cistern demo']);
}
