/** The least that the SDK needs to serve one tool. The tool is empty, or with `duckdb` it asks DuckDB for a number. */
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';

let answer = async () => ({});
if (process.argv[2] === 'duckdb') {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const connection = await (await DuckDBInstance.create()).connect();
  answer = async () => ({ rows: (await connection.runAndReadAll('SELECT 1')).getRowsJson() });
}

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: 'bare', version: '1' });
  server.registerTool('answer', {}, async () => ({ content: [], structuredContent: await answer() }));
  return server;
});
const http = createServer(toNodeHandler(handler)).listen(0, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${http.address().port}/mcp`);
});
