import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addServeCommand } from './commands/serve.ts';

const { version, description }: { version: string; description: string } = createRequire(import.meta.url)('#package');

export function createProgram(): Command {
  const program = new Command('cistern').description(description).version(version);
  addServeCommand(program);
  return program;
}
