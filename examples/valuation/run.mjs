/**
 * Ranks made-up shares by discounted cash flow, with the calls that an agent would make, and again a day later.
 * Start a server with `npm start`, then: node examples/valuation/run.mjs [MCP URL] [tickers]
 * It writes only to the tenant `valuation-example`.
 */
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createMarket } from './market.mjs';
import { PIPELINE } from './pipeline.mjs';

const [url = 'http://127.0.0.1:8090/mcp', tickers = 3000] = process.argv.slice(2);
const TRADING_DAYS = 252;

const client = new Client({ name: 'valuation-example', version: '1' });
const headers = { 'x-cistern-tenant': 'valuation-example' };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));

async function call(name, args) {
  const startedAt = performance.now();
  const { isError, content, structuredContent: reply } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(content[0].text);
  const what = [name, args.new_name ?? args.name, reply.version && `(${reply.row_count} rows)`].filter(Boolean);
  console.log(`${Math.round(performance.now() - startedAt)} ms`.padStart(8), ...what);
  return reply;
}

async function showBest() {
  const { columns, rows } = await call('query_memory', { sql: 'SELECT * FROM ranking ORDER BY place LIMIT 5' });
  console.table(rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]]))));
}

const market = createMarket(Number(tickers));
const inline = (records) => ({ kind: 'inline', records });

// A year of prices is too much for a tool call, so it goes by link.
const year = Array.from({ length: TRADING_DAYS }, market.nextDay).flat();
const csv = ['ticker,day,close', ...year.map((row) => Object.values(row).join())].join('\n');
const { presigned_url: link, upload_handle: handle } = await call('start_large_upload', { name: 'prices.csv' });
const upload = await fetch(link, { method: 'PUT', body: csv });
if (!upload.ok) throw new Error(await upload.text());
await call('remember_dataset', { name: 'prices', mode: 'replace', source: { kind: 'upload_handle', handle } });
await call('remember_dataset', { name: 'fundamentals', mode: 'replace', source: inline(market.fundamentals) });

for (const [name, sql] of Object.entries(PIPELINE))
  await call('derive_dataset', { new_name: name, mode: 'replace', sql });
await showBest();

// One more day makes all four stale. Refreshing the last rebuilds them in order.
await call('remember_dataset', { name: 'prices', mode: 'append', source: inline(market.nextDay()) });
await call('refresh_dataset', { name: 'ranking' });
await showBest();

await client.close();
