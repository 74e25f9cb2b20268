import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const chunk = (delta, finish_reason = null, usage = undefined) =>
  `data: ${JSON.stringify({ id: 'scripted', model: 'scripted', choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`;

/**
 * An OpenAI-compatible chat endpoint that plays a script. A step is a reply, or a function from the request to one:
 * `{ text }`, `{ calls: [[tool, args]] }`, `{ status }`, or any of the first two with `breaks: 'reset' | 'end'`.
 */
export async function startChatModel() {
  let steps = [];
  const model = {
    requests: [],
    url: '',
    env: {},
    /** Replaces the script. `always` answers once it has run out. */
    play(script, always = undefined) {
      steps = [...script];
      model.always = always;
      model.requests.length = 0;
    },
    close: () => server.close().closeAllConnections(),
  };
  let callCount = 0;
  const server = createServer(async (request, response) => {
    const body = { ...(await json(request)), path: request.url, headers: request.headers };
    model.requests.push(body);
    const step = steps.shift() ?? model.always ?? { status: 400, message: 'The script has run out.' };
    const reply = typeof step === 'function' ? await step(body, response) : step;
    const { text = '', calls = [], status, message = 'Scripted failure', breaks, tokens = [100, 10], finish } = reply;
    if (status) {
      response.writeHead(status, { 'content-type': 'application/json', 'retry-after-ms': '1' });
      return void response.end(JSON.stringify({ error: { message } }));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const piece of text.match(/.{1,7}/gsu) ?? []) response.write(chunk({ content: piece }));
    for (const [index, [name, args]] of calls.entries()) {
      const called = { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
      response.write(chunk({ tool_calls: [{ index, id: `call${++callCount}`, type: 'function', function: called }] }));
    }
    if (breaks === 'reset') return void response.write('\n', () => response.destroy());
    if (breaks === 'end') return void response.end();
    const usage = tokens && { prompt_tokens: tokens[0], completion_tokens: tokens[1] };
    response.end(`${chunk({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'), usage)}data: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  model.url = `http://127.0.0.1:${server.address().port}/v1`;
  model.env = { CISTERN_ANALYST_MODEL: 'openai-compatible:scripted', CISTERN_ANALYST_URL: model.url };
  return model;
}

/** What the last tool call returned to the model. */
export const lastResult = (request) => JSON.parse(request.messages.at(-1).content);
