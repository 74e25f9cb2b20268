import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { startServer } from '../../server.ts';
import { loadSettings } from '../../settings/settings.ts';
import { stopSignal } from '../stop-signal.ts';
import { Agent } from './agent.ts';
import { investigate } from './investigations/investigate.ts';
import { SCENARIOS, type ScenarioName } from './investigations/scenarios.ts';
import { tellStory } from './story.ts';

export async function runDemo(name?: ScenarioName): Promise<void> {
  const stop = stopSignal();
  const dataDir = await mkdtemp(join(tmpdir(), 'cistern-demo-'));
  try {
    // The environment is left out: it may point at the user's real data.
    const server = await startServer(loadSettings({ dataDir, port: '0' }, {}));
    await visit(server.url, stop, name).finally(() => server.close());
  } catch (error) {
    if (!stop.aborted) throw error;
    process.exitCode = stop.reason;
  } finally {
    await rm(dataDir, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function visit(url: string, stop: AbortSignal, name?: ScenarioName): Promise<void> {
  const client = new Client({ name: 'cistern-demo', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
  const agent = new Agent(client, stop);
  await (name ? investigate(agent, SCENARIOS[name]) : tellStory(agent)).finally(() => client.close());
}
