import { type Command, Option } from 'commander';
import { CisternError } from '../../common/errors.ts';
import { variableName } from '../../settings/settings.ts';
import { REPLY_STYLES, type ReplyStyle } from '../../tools/brief.ts';
import { withDirectConnection } from '../connect.ts';
import {
  addConnectionOptions,
  addExamples,
  addSettingOptions,
  type ConnectionOptions,
  settingsOf,
} from '../options.ts';

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .description('Serve MCP over HTTP, or over stdio for a desktop client')
    .option('--stdio', 'Speak MCP on stdin and stdout. Any number of these can share one data folder')
    .addOption(new Option('--replies <style>', 'With --stdio: brief ones cost a model less').choices(REPLY_STYLES))
    .action((options: ServeOptions) => serve(command, options));
  addConnectionOptions(command);
  addSettingOptions(command);
  addExamples(command, [
    'cistern serve',
    'cistern serve --port 9000 --data-dir ./memory',
    'cistern serve --stdio --tenant research',
    'cistern serve --stdio --replies brief --connect files=~/exports',
  ]);
}

interface ServeOptions extends ConnectionOptions {
  stdio?: boolean;
  replies?: ReplyStyle;
}

async function serve(command: Command, { stdio, replies, tenant, url }: ServeOptions): Promise<void> {
  if (stdio) {
    if (url !== undefined && command.getOptionValue('connect')) {
      const hint = "That server's operator lists its connections.";
      throw new CisternError('invalid_argument', '--connect cannot be given to the server at --url.', hint);
    }
    const { serveOverStdio } = await import('../stdio/serve.ts');
    const isNamed = command.getOptionValue('toolsets') || process.env[variableName('toolsets')];
    const wishes = { replies: replies ?? 'full', toolsets: isNamed ? settingsOf(command).toolsets : [] };
    return withDirectConnection(command, (connection, stop) => serveOverStdio(connection, wishes, stop));
  }
  if (tenant !== undefined || url !== undefined) {
    throw new CisternError(
      'invalid_argument',
      '`cistern serve` takes --tenant and --url only with --stdio.',
      'Over HTTP each request names its tenant in a header, and --host and --port say where to listen.',
    );
  }
  if (replies !== undefined) {
    const hint = 'Over HTTP each client chooses, by connecting to /mcp?replies=brief.';
    throw new CisternError('invalid_argument', '`cistern serve` takes --replies only with --stdio.', hint);
  }
  const { serveHttp } = await import('../serve-http.ts');
  return serveHttp(settingsOf(command));
}
