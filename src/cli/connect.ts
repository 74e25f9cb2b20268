import type { Command } from 'commander';
import { baseUrl } from '../gateways/base-url.ts';
import type { Description } from '../gateways/http-gateway.ts';
import type { Gateway } from '../tools/gateway.ts';
import { callToEnd } from '../tools/wait.ts';
import { accessToken } from './login/access-token.ts';
import { type ConnectionOptions, settingsOf } from './options.ts';
import { stopSignal } from './stop-signal.ts';

export interface Connection extends Gateway {
  describe(signal?: AbortSignal): Promise<Description>;
  /** Set when this process serves the data folder itself, and so only until the command ends. */
  readonly ownUrl?: string;
  close?(): Promise<void>;
}

type Work = (connection: Connection, stop: AbortSignal) => Promise<void>;

/** Runs `work` against the server that the command's options name, waiting for any job. `stop` aborts on Ctrl-C. */
export function withConnection(command: Command, work: Work): Promise<void> {
  return withDirectConnection(command, (connection, stop) => {
    const patient: Connection = {
      describe: (signal) => connection.describe(signal),
      call: (name, args, signal, options) => callToEnd(connection, name, args, signal, options),
      readChart: (id, signal) => connection.readChart(id, signal),
      get ownUrl() {
        return connection.ownUrl;
      },
    };
    return work(patient, stop);
  });
}

/** The same, but a slow call gives its job. An MCP client needs that, since it gives up on a call after a minute or so. */
export async function withDirectConnection(command: Command, work: Work): Promise<void> {
  const connection = await connect(command);
  const stop = stopSignal();
  try {
    await work(connection, stop);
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
    const { FolderGateway } = await import('../gateways/folder-gateway.ts');
    return new FolderGateway(settings, tenant);
  }
  const { HttpGateway } = await import('../gateways/http-gateway.ts');
  const { tenantHeader, proxySecret, dataDir } = settings;
  const server = baseUrl(url);
  const token = (refused?: string): Promise<string | undefined> => accessToken(dataDir, server, refused);
  return new HttpGateway(server, { tenant, tenantHeader, proxySecret, token }, settings.toolsets);
}
