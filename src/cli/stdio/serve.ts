import { Console } from 'node:console';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { listNames } from '../../common/text.ts';
import { type ReplyStyle, withBriefReplies } from '../../tools/brief.ts';
import { createMcpServer } from '../../tools/mcp.ts';
import type { Toolset } from '../../tools/tool.ts';
import type { Connection } from '../connect.ts';
import { printError, printRemark } from '../output/print.ts';
import { whenAborted } from '../stop-signal.ts';
import { ExactStdioTransport } from './transport.ts';

interface Wishes {
  replies: ReplyStyle;
  /** Those that were asked for by name. */
  toolsets: Toolset[];
}

/** Speaks MCP on stdin and stdout until stdin closes or the process is told to stop. */
export async function serveOverStdio(
  connection: Connection,
  { replies, toolsets }: Wishes,
  stop: AbortSignal,
): Promise<void> {
  // One stray `console.log` in a dependency would corrupt the protocol.
  globalThis.console = new Console(process.stderr);
  // A wrong folder or tenant ends the process with its reason, which a failed handshake would not show.
  const offer = await connection.describe(stop);
  const missing = toolsets.filter((toolset) => !offer.toolsets.includes(toolset));
  if (missing.length > 0)
    printRemark(`warning: The running server does not serve ${listNames(missing)}. Restart it with other --toolsets.`);
  const transport = new ExactStdioTransport(process.stdin, process.stdout);
  const gateway = replies === 'brief' ? withBriefReplies(connection) : connection;
  const server = serveStdio(() => createMcpServer(gateway), { transport, onerror: printError });
  await Promise.race([transport.closed, whenAborted(stop)]);
  await server.close();
}
