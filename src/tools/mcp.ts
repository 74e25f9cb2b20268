import { type CallToolResult, Server } from '@modelcontextprotocol/server';
import { toCisternError } from '../common/errors.ts';
import { VERSION } from '../common/version.ts';
import type { Gateway } from './gateway.ts';
import { serveResources } from './resources.ts';

/** The low-level server, because the tools' schemas are built once and their errors have a shape of their own. */
export async function createMcpServer(gateway: Gateway): Promise<Server> {
  const { tenant, instructions, tools } = await gateway.describe();
  const server = new Server(
    { name: 'cistern', version: VERSION },
    { capabilities: { tools: {}, resources: {} }, instructions },
  );
  server.setRequestHandler('tools/list', () => ({ tools }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }): Promise<CallToolResult> => {
    try {
      const reply = await gateway.call(params.name, params.arguments, mcpReq.signal);
      return { content: [{ type: 'text', text: JSON.stringify(reply) }], structuredContent: reply };
    } catch (error) {
      return { content: [{ type: 'text', text: JSON.stringify(toCisternError(error)) }], isError: true };
    }
  });
  serveResources(server, gateway, tenant);
  return server;
}
