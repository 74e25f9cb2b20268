import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, describe, expect, test } from 'vitest';
import { lastResult, startChatModel } from '../support/chat-model.ts';
import { useCistern } from '../support/server.ts';

const [KEY, SECRET] = ['key-that-must-not-leak', 'proxy-secret-for-tests'];
const TOTAL = 'SELECT sum(amount) AS total FROM orders';

const model = await startChatModel();
afterAll(model.close);
const server = useCistern({
  ...model.env,
  CISTERN_AUTH: 'proxy',
  CISTERN_PROXY_SECRET: SECRET,
  CISTERN_ANALYST_API_KEY: KEY,
  CISTERN_ANALYST_STEPS: '4',
  CISTERN_ANALYST_TOKENS: '5000',
  CISTERN_ANALYST_HISTORY_TOKENS: '100',
  // One turn only: a question must not wait for its own queries.
  CISTERN_TENANT_QUERIES: '1',
});

const query = (sql) => ({ calls: [['query_memory', { sql }]] });
const done = (text = 'Done.') => ({ text: `${text}\nConfidence: 7` });
const echo = (request) => done(JSON.stringify(lastResult(request)));
const offered = (request) => request.tools.map((tool) => tool.function.name);

async function shop() {
  const headers = { 'x-cistern-proxy-secret': SECRET, 'x-cistern-tenant': randomUUID() };
  const agent = await server.agent(headers['x-cistern-tenant'], { headers });
  await agent.remember('orders', [{ amount: 5 }, { amount: 7 }]);
  await agent.remember('salaries', [{ pay: 987654 }]);
  const post = (body, more = {}, signal = undefined) =>
    fetch(`${server.url}/api/chat`, {
      method: 'POST',
      headers: { ...headers, ...more, 'content-type': 'application/json' },
      body: JSON.stringify({ question: 'How much?', ...body }),
      signal,
    });
  const ask = async (body = {}, more = {}) => (await post(body, more)).json();
  const stream = async (body = {}) => {
    const text = await (await post({ ...body, stream: true })).text();
    return Array.from(text.matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
  };
  return { agent, post, ask, stream };
}

describe('an answer', () => {
  test('mends a bad query from its hint, and reports only the SQL that ran', async () => {
    const { ask } = await shop();
    model.play([
      query('SELECT sum(amount) AS total FROM order_s'),
      (request) => query(TOTAL.replace('orders', /"(\w+)"/.exec(lastResult(request).error.hint)[1])),
      (request) => done(`${lastResult(request).rows[0][0]}, by SELECT 1.`),
    ]);
    const answer = await ask();
    expect(answer).toMatchObject({
      analysis: '12, by SELECT 1.',
      confidence: 7,
      sql_used: [TOTAL],
      tool_calls: [
        { tier: null, error: { code: 'not_found' } },
        { tier: 'DATASETS', sql: TOTAL, row_count: 1, error: null },
      ],
      usage: { input_tokens: 300, output_tokens: 30, total_tokens: 330, steps: 3 },
      warnings: [],
    });
    expect(answer.messages.map(({ role }) => role).join()).toBe('user,assistant,tool,assistant,tool,assistant');
    expect(model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(model.requests[0].messages[0].content).toContain('"name":"orders"');
  });

  test('streams its calls and its text in order, without the closing line', async () => {
    const { stream, agent } = await shop();
    await agent.call('load_tier', { domain: 'd', into: 'events', rows: [{ message: 'up' }] });
    const text = `${'A long reply. '.repeat(10)}😀 Done.`;
    model.play([{ text: 'Looking.', calls: [['search_events', { domain: 'd' }]] }, done(text)]);
    const events = await stream();
    expect(events.map(({ type }) => type).join()).toMatch(/^text,tool_call,tool_result,text(,text)+,answer$/);
    expect(events.map((event) => event.text ?? '').join('')).toBe(`Looking.\n\n${text}`);
    expect(events[2]).toMatchObject({ tier: 'HOT', row_count: 1, sql: expect.stringContaining('FROM events') });
    expect(events.at(-1).answer).toMatchObject({ analysis: text, sql_used: [events[2].sql] });
  });

  test('warns of a missing confidence and of a reply that was cut short', async () => {
    const { ask } = await shop();
    model.play([{ text: 'The total is', finish: 'length' }]);
    const { confidence, warnings } = await ask();
    expect([confidence, ...warnings]).toEqual([
      1,
      expect.stringContaining('incomplete'),
      expect.stringContaining('confidence'),
    ]);
  });

  test('is audited without the question', async () => {
    const { ask, agent } = await shop();
    model.play([query(TOTAL), done()]);
    await ask();
    const { calls } = await agent.call('read_audit', { tool: 'chat' });
    expect(calls).toMatchObject([{ outcome: 'ok', arguments: { question: '[left out]' } }]);
  });

  test.for([
    [{ question: ' ' }, 'question'],
    [{ session_id: 's' }, 'user_id'],
    [{ datasets: ['a,b'] }, 'datasets'],
    [{ dataset: ['a'] }, 'dataset'],
  ])('is refused for %j', async ([body, named]) => {
    const response = await (await shop()).post({ ...body, stream: true });
    expect([response.status, (await response.json()).message]).toEqual([400, expect.stringContaining(named)]);
  });
});

describe('what the model may do', () => {
  test('it only reads, unless told otherwise by a caller who may write', async () => {
    const { ask, agent } = await shop();
    const forget = { calls: [['forget_dataset', { name: 'orders', purge: true }]] };
    model.play([forget, done()]);
    expect((await ask()).tool_calls).toEqual([]);
    expect(offered(model.requests[0])).not.toContain('derive_dataset');
    expect(await ask({ write: true }, { 'x-cistern-scope': 'read' })).toMatchObject({ code: 'forbidden' });
    await agent.call('inspect_dataset', { name: 'orders' });

    model.play([forget, done()]);
    expect((await ask({ write: true })).tool_calls).toMatchObject([{ error: null }]);
    // The purge was dropped, so the model did nothing that cannot be undone.
    expect((await agent.call('restore_dataset', { name: 'orders' })).row_count).toBe(2);
  });

  test('a long number that it writes keeps every digit', async () => {
    const { ask, agent } = await shop();
    const written = '{"name":"ids","source":{"kind":"inline","records":[{"id":12345678901234567890}]}}';
    model.play([{ calls: [['remember_dataset', written]] }, done()]);
    await ask({ write: true });
    expect((await agent.call('recall_dataset', { name: 'ids' })).rows).toEqual([['12345678901234567890']]);
  });

  test.for([
    [{ datasets: ['Orders'] }, {}, [null, 'forbidden', 'forbidden', 'forbidden']],
    [{ schemas: ['hot'] }, {}, ['forbidden', 'forbidden', 'forbidden', null]],
    [{ datasets: [] }, {}, ['forbidden', 'forbidden', 'forbidden', 'forbidden']],
    [{ datasets: ['*'] }, { 'x-cistern-datasets': 'ord*' }, [null, 'forbidden', 'forbidden', 'forbidden']],
  ])('the guard holds it to %j, for a caller with %j', async ([lists, headers, codes]) => {
    const { ask } = await shop();
    const calls = [
      ['query_memory', { sql: TOTAL }],
      ['query_memory', { sql: 'WITH s AS (FROM salaries) SELECT (SELECT max(pay) FROM s)' }],
      ['recall_dataset', { name: 'salaries' }],
      ['query_memory', { sql: 'FROM hot.events' }],
    ];
    model.play([{ calls }, done()]);
    const { tool_calls } = await ask(lists, headers);
    const inOrder = tool_calls.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
    expect(inOrder.map(({ error }) => error?.code ?? null)).toEqual(codes);
    expect(model.requests[0].messages[0].content).not.toContain('salaries');
    expect(JSON.stringify(model.requests)).not.toContain('987654');
  });

  test('the last step must answer, and steps and tokens are bounded', async () => {
    const { ask } = await shop();
    model.play([], query(TOTAL));
    expect(await ask()).toMatchObject({ code: 'limit_exceeded', message: expect.stringContaining('4 steps') });
    expect(model.requests.map((request) => request.tool_choice)).toEqual(['auto', 'auto', 'auto', 'none']);
    model.play([], { ...query(TOTAL), tokens: [3000, 0] });
    expect((await ask()).hint).toContain('CISTERN_ANALYST_TOKENS');
    expect(model.requests).toHaveLength(2);
    model.play([], { ...query(TOTAL), text: 'x'.repeat(20_000), tokens: null });
    expect((await ask()).hint).toContain('CISTERN_ANALYST_TOKENS');
  });
});

describe('a provider that fails', () => {
  test('a rate limit is retried, but not for ever', async () => {
    const { ask } = await shop();
    model.play([{ status: 429 }, query(TOTAL), { status: 503 }, echo]);
    expect((await ask()).analysis).toContain('[[12]]');
    model.play([], { status: 429 });
    expect(await ask()).toMatchObject({ code: 'unavailable', message: expect.stringContaining('429') });
    expect(model.requests).toHaveLength(4);
  });

  test('a refused key is not repeated, nor taken for the caller’s own', async () => {
    const { post } = await shop();
    model.play([], { status: 401, message: `Incorrect key ${KEY}` });
    const response = await post();
    expect([response.status, (await response.json()).message]).toEqual([503, expect.stringContaining('key [key]')]);
    expect(server.log()).not.toContain(KEY);
  });

  test.for(['reset', 'end'])('a stream that breaks (%s) never looks like an answer', async (breaks) => {
    const { ask, stream } = await shop();
    model.play([], { text: `${'Half an answer. '.repeat(10)}\nConfidence: 9`, breaks });
    expect(await ask()).toMatchObject({ code: 'unavailable' });
    model.play([query(TOTAL)], model.always);
    expect((await stream()).at(-1)).toMatchObject({ type: 'error', error: { code: 'unavailable' } });
  });

  test('a caller who leaves ends the request to the model', async () => {
    const { post } = await shop();
    const leave = new AbortController();
    const dropped = new Promise((resolve) => {
      model.play([
        (_, response) => {
          leave.abort();
          return once(response, 'close').then(() => resolve(response.writableEnded) ?? done());
        },
      ]);
    });
    await expect(post({}, {}, leave.signal)).rejects.toThrow();
    expect(await dropped).toBe(false);
  });
});

test('a cached answer lasts until what it read changes, and is for one tenant', async () => {
  const [{ ask, agent }, other] = [await shop(), await shop()];
  const load = () => agent.call('load_tier', { domain: 'd', into: 'events', rows: [{ message: 'up' }] });
  const count = 'SELECT (SELECT count(*) FROM orders) + (SELECT count(*) FROM hot.events)';
  model.play([], (request) => (request.messages.length === 2 ? query(count) : done(lastResult(request).rows.join())));
  const cached = async (asker = ask) => {
    const answer = await asker({ cache: true });
    return [answer.analysis, answer.cached, answer.usage.steps];
  };
  await load();
  expect([await cached(), await cached()]).toEqual([
    ['3', false, 2],
    ['3', true, 0],
  ]);
  expect((await ask()).cached).toBe(false);
  expect(await cached(other.ask)).toEqual(['2', false, 2]);
  await agent.remember('orders', [{ amount: 1 }], { mode: 'append' });
  expect(await cached()).toEqual(['4', false, 2]);
  await load();
  expect(await cached()).toEqual(['5', false, 2]);
});

describe('memory', () => {
  const said = (request) => request.messages.slice(1).map(({ content }) => content);

  test("the model cannot read another user's memories, unless the question opens them", async () => {
    const { agent, ask } = await shop();
    await agent.call('add_messages', { user_id: 'bo', session_id: 's', messages: [{ role: 'user', content: 'Gout' }] });
    const calls = [
      ['query_memory', { sql: 'SELECT body FROM "WARM" /* */ . records' }],
      ['recall_dataset', { name: 'hot.messages' }],
      ['semantic_search', { domain: 'conversation', query: 'gout', filter: "user_id = 'bo'" }],
    ];
    model.play([{ calls }, done()]);
    const closed = await ask({ user_id: 'ana' });
    expect(closed.tool_calls.map(({ error }) => error?.code)).toEqual(calls.map(() => 'forbidden'));
    expect(JSON.stringify(model.requests)).not.toContain('Gout');
    model.play([{ calls }, done()]);
    const opened = await ask({ user_id: 'ana', schemas: ['hot', 'warm'] });
    expect(opened.tool_calls).toMatchObject(calls.map(() => ({ error: null, row_count: 1 })));
  });

  test('turns and facts outlast a restart, and are for one user', async () => {
    const { ask } = await shop();
    const ana = { user_id: 'ana', session_id: 'first', datasets: ['orders'] };
    model.play([{ calls: [['add_memory', { user_id: 'bo', content: 'Prefers the currency euro' }]] }, done('Noted.')]);
    expect((await ask({ ...ana, question: 'I count in euros.' })).tool_calls).toMatchObject([{ error: null }]);
    await server.restart();

    model.play([], done());
    await ask({ ...ana, question: 'And so?' });
    await ask({ ...ana, session_id: 'second', question: 'Which currency?' });
    await ask({ user_id: 'bo', session_id: 'first', question: 'Which currency?' });
    const [same, later, other] = model.requests;
    expect(said(same)).toEqual(['I count in euros.', 'Noted.', 'And so?']);
    expect(said(later)).toEqual(['Which currency?']);
    expect(later.messages[0].content).toContain('Prefers the currency euro');
    expect(JSON.stringify(other.messages)).not.toContain('euro');
  });

  test.for(['a session', 'a history'])('%s past the limit is summarised once', async (kind) => {
    const { ask } = await shop();
    let history = [];
    const next = async (question) => {
      const where = kind === 'a session' ? { user_id: 'u', session_id: 's' } : { history };
      ({ history } = await ask({ ...where, question }));
    };
    model.play([], (request) => (request.tools ? done('Yes.') : { text: 'In short.' }));
    for (const question of ['long '.repeat(100), 'second', 'third', 'fourth']) await next(question);
    const summaries = model.requests.filter((request) => !request.tools);
    expect(summaries.map(said)).toEqual([[expect.stringContaining('long long')]]);
    expect(said(model.requests.at(-1))).toEqual([
      expect.stringContaining('In short.'),
      ...['second', 'Yes.', 'third', 'Yes.', 'fourth'],
    ]);
  });

  test('a session that is longer than one reply keeps its first turn', async () => {
    const { agent, ask } = await shop();
    const messages = ['first', 'x'.repeat(15_000), 'y'.repeat(15_000), 'a', 'b'].map((content) => ({
      role: 'user',
      content,
    }));
    await agent.call('add_messages', { user_id: 'u', session_id: 's', messages });
    model.play([], (request) => (request.tools ? done() : { text: 'In short.' }));
    await ask({ user_id: 'u', session_id: 's' });
    expect(said(model.requests[0])).toEqual([expect.stringContaining('"first"')]);
  });

  test('a caller who may only read still gets the answer, and is told that it was not kept', async () => {
    const { ask } = await shop();
    model.play([done()]);
    expect(await ask({ user_id: 'u', session_id: 's' }, { 'x-cistern-scope': 'read' })).toMatchObject({
      analysis: 'Done.',
      warnings: [expect.stringContaining('not remembered')],
    });
  });
});
