import type { Command } from 'commander';
import { addSettingOptions, settingsOf } from '../options.ts';
import { serveHttp } from '../serve-http.ts';

export function addServeCommand(program: Command): void {
  const command = program.command('serve').action(() => serveHttp(settingsOf(command)));
  addSettingOptions(command);
}
