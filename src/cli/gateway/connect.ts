import type { Command } from 'commander';
import { CisternError } from '../../common/errors.ts';
import type { Gateway } from '../../tools/gateway.ts';
import { callToEnd } from '../../tools/wait.ts';
import { accessToken } from '../login/access-token.ts';
import { type ConnectionOptions, settingsOf } from '../options.ts';
import { stopSignal } from '../stop-signal.ts';
import type { Description } from './http-gateway.ts';

export interface Connection extends Gateway {
  describe(signal?: AbortSignal): Promise<Description>;
  /** Set when this process serves the data folder itself, and so only until the command ends. */
  readonly ownUrl?: string;
  close?(): Promise<void>;
}

/** Runs `work` against the server that the command's options name. `stop` aborts on Ctrl-C. */
export async function withConnection(
  command: Command,
  work: (connection: Connection, stop: AbortSignal) => Promise<void>,
): Promise<void> {
  const connection = await connect(command);
  const stop = stopSignal();
  try {
    const patient: Connection = {
      describe: (signal) => connection.describe(signal),
      call: (name, args, signal) => callToEnd(connection, name, args, signal),
      get ownUrl() {
        return connection.ownUrl;
      },
    };
    await work(patient, stop);
  } catch (error) {
    if (stop.aborted) process.exitCode = stop.reason;
    throw error;
  } finally {
    await connection.close?.();
  }
}

/** The gateways are loaded late, so that help does not wait for an HTTP client and SQLite. */
async function connect(command: Command): Promise<Connection> {
  const { url, tenant } = command.opts<ConnectionOptions>();
  const settings = settingsOf(command);
  if (url === undefined) {
    const { FolderGateway } = await import('./folder-gateway.ts');
    return new FolderGateway(settings, tenant);
  }
  const { HttpGateway } = await import('./http-gateway.ts');
  const { tenantHeader, proxySecret, dataDir } = settings;
  const server = baseUrl(url);
  const token = (refused?: string): Promise<string | undefined> => accessToken(dataDir, server, refused);
  return new HttpGateway(server, { tenant, tenantHeader, proxySecret, token });
}

export function baseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new CisternError('invalid_argument', `--url is not an HTTP address: ${text}`, 'Write http://HOST:PORT.');
  }
  return url.origin + url.pathname.replace(/(\/mcp)?\/*$/, '');
}
