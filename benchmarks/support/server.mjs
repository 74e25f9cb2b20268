import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
const CALL_TIMEOUT_MS = 3_600_000;

/** Gives `use` a new server process with only these `settings` changed, as its `pid` and a `call` of its tools. */
export async function withServer(dataDir, use, settings = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(CISTERN|AWS)_/.test(name));
  const env = { ...Object.fromEntries(inherited), CISTERN_DATA_DIR: dataDir, CISTERN_PORT: '0', ...settings };
  const child = spawn(process.execPath, [MAIN, 'serve'], { env });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const client = new Client({ name: 'benchmark', version: '1' });

  async function call(name, args, signal) {
    const result = await client.callTool({ name, arguments: args }, { timeout: CALL_TIMEOUT_MS, signal });
    if (!result.isError) return result.structuredContent;
    const { text } = result.content[0];
    throw Object.assign(new Error(`${name} failed: ${text}`), { refusal: JSON.parse(text) });
  }

  try {
    await client.connect(new StreamableHTTPClientTransport(await announcedUrl(child)));
    return await use({ pid: child.pid, call, log: () => log });
  } catch (error) {
    process.stderr.write(log);
    throw error;
  } finally {
    await client.close();
    child.kill();
    await exited;
  }
}

async function announcedUrl(child) {
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\S+\/mcp/.exec(line)?.[0];
    if (url) return new URL(url);
  }
  throw new Error('The server did not start.');
}
