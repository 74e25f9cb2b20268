/** The protocol against a real OpenAI-compatible server. Its model is far too small for its answers to count. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Analyst } from '../../src/index.ts';
import type { Agent } from '../support/agent.ts';
import { useCistern } from '../support/server.ts';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 900_000 });
vi.stubEnv('CISTERN_ANALYST_REPLY_TOKENS', '80');

const SERVE = fileURLToPath(new URL('../../scripts/llama/serve.sh', import.meta.url));

const server = useCistern();
const llama = { child: undefined, url: '', log: '' };
let agent: Agent;
let analyst: Analyst;

beforeAll(async () => {
  // It notices that its client has gone only between batches.
  llama.child = spawn('bash', [SERVE, '0', '--ctx-size', '4096', '--batch-size', '128'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  llama.url = await new Promise((resolve, reject) => {
    llama.child.on('exit', () => reject(new Error(`llama.cpp did not start: ${llama.log}`)));
    llama.child.stderr.on('data', (chunk) => {
      llama.log += chunk;
      const url = /server is listening on (http:\S+)\s/.exec(llama.log)?.[1];
      if (url) resolve(url);
    });
  });
  agent = await server.agent();
  await agent.remember('orders', [{ amount: 500 }, { amount: 112 }]);
  const model = { model: 'openai-compatible:smollm2', modelUrl: `${llama.url}/v1` };
  analyst = new Analyst({ ...model, url: server.url, tenant: agent.tenant });
});

afterAll(async () => {
  await analyst?.close();
  if (llama.child.kill()) await once(llama.child, 'exit');
});

const isWorking = async () => (await (await fetch(`${llama.url}/slots`)).json())[0].is_processing;

function complete(tools, messages) {
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));
  return fetch(`${llama.url}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ tools: functions, tool_choice: 'required', messages, max_tokens: 80 }),
  });
}

test("every tool's schema becomes a grammar, which lets rows have any keys", async () => {
  const { tools } = await agent.client.listTools();
  const remembering = (name) => ({ name, source: { kind: 'inline', records: [{ city: 'Oslo' }] } });
  const asking = (name) => ({ role: 'user', content: `Store ${name}.` });
  const examples = ['cats', 'dogs'].flatMap((name) => {
    const called = { name: 'remember_dataset', arguments: JSON.stringify(remembering(name)) };
    return [asking(name), { role: 'assistant', tool_calls: [{ id: name, type: 'function', function: called }] }];
  });
  const messages = [...examples, asking('birds')];

  const { choices } = await (await complete(tools, messages)).json();
  const [{ function: called }] = choices[0].message.tool_calls;
  expect(await agent.call(called.name, JSON.parse(called.arguments))).toMatchObject({ schema: [{ name: 'city' }] });

  const broken = { name: 'broken', inputSchema: { type: 'object', properties: { a: { type: 'no such type' } } } };
  expect((await complete([...tools, broken], messages)).ok).toBe(false);
});

test('a tool call and its result go round, and the answer streams', async () => {
  const events = [];
  for await (const event of analyst.stream('What is the total amount of orders?', { write: true })) events.push(event);
  expect([...new Set(events.map(({ type }) => type))]).toEqual(['tool_call', 'tool_result', 'text', 'answer']);
  expect(events.at(-1).answer).toMatchObject({
    // Only the tool's result holds this number.
    analysis: expect.stringContaining('612'),
    tool_calls: [{ tool: 'query_memory', row_count: 1, error: null }],
    usage: { steps: 2 },
  });
});

test('a question that overflows the context says so', async () => {
  await expect(analyst.ask('1 2 3 '.repeat(1000))).rejects.toMatchObject({
    name: 'ProviderError',
    message: expect.stringContaining('4096 tokens'),
    hint: expect.stringContaining('larger context'),
  });
});

test("cancelling stops the server's work", async () => {
  await expect.poll(isWorking).toBe(false);
  const [stop, logged] = [new AbortController(), llama.log.length];
  const outcome = analyst.ask('1 2 3 '.repeat(400), { signal: stop.signal }).catch((error) => error);
  await expect.poll(isWorking).toBe(true);
  stop.abort();
  expect(await outcome).toMatchObject({ code: 'cancelled' });
  await expect.poll(() => llama.log.slice(logged)).toContain('cancel task');
  await expect.poll(isWorking).toBe(false);
});
