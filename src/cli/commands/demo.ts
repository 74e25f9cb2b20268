import { Argument, type Command } from 'commander';
import type { ScenarioName } from '../demo/investigations/scenarios.ts';
import { addExamples } from '../options.ts';

const NAMES: ScenarioName[] = ['sre', 'telco', 'soc'];

export function addDemoCommand(program: Command): void {
  const command = program
    .command('demo')
    .description('Watch an MCP client use a throwaway Cistern; your own data is not touched')
    .addArgument(new Argument('[investigation]', 'Use the memory tiers too').choices(NAMES))
    .action(async (name?: ScenarioName) => {
      const { runDemo } = await import('../demo/run.ts');
      await runDemo(name);
    });
  addExamples(command, ['cistern demo', 'cistern demo sre']);
}
