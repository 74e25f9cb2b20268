import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();
const domain = 'ops';

async function newAgent() {
  const agent = await server.agent();
  return {
    ...agent,
    load: (into, rows) => agent.call('load_tier', { domain, into, rows }),
    say: (user_id, session_id) =>
      agent.call('add_messages', { user_id, session_id, messages: [{ id: 'm', role: 'user', content: 'Hi' }] }),
    erased: async (args) =>
      Object.fromEntries(
        (await agent.call('forget_memory', args)).rows_preview.map(({ table, erased }) => [table, erased]),
      ),
  };
}

test('an id that several kinds of thing have needs kind, which erases only that one', async () => {
  const { load, call, failure, erased } = await newAgent();
  const id = 'INC-1';
  await load('events', [
    { id, message: 'down' },
    { id: 'other', message: 'up' },
  ]);
  await call('create_case', { domain, case_id: id, title: 'Outage' });
  await call('create_case', { domain, case_id: 'second', title: 'Again' });
  await load('records', [{ id, body: 'Post-mortem' }]);
  await load('edges', [{ src: id, dst: 'api' }]);
  expect(await failure('forget_memory', { domain, id })).toMatchObject({
    code: 'invalid_argument',
    hint: 'Pass kind: "case" or "entity" or "event" or "record".',
  });
  expect(await erased({ domain, id, kind: 'case' })).toEqual({ cases: 3 });
  expect(await erased({ domain, id, kind: 'event' })).toEqual({ events: 1, cases: 1 });
  expect(await erased({ domain, id, kind: 'entity' })).toEqual({ edges: 1 });
  expect(await erased({ domain, id })).toEqual({ records: 1 });
});

test('src, dst and relation erase edges, and nothing else', async () => {
  const { load, rows, failure, erased } = await newAgent();
  await load('entities', [{ id: 'a' }, { id: 'b' }]);
  await load(
    'edges',
    ['a b calls', 'a b owns', 'b a calls', 'b c owns']
      .map((edge) => edge.split(' '))
      .map(([src, dst, relation]) => ({ src, dst, relation })),
  );
  for (const args of [{ src: 'a' }, { domain, src: 'a', id: 'a' }, { domain, kind: 'entity' }]) {
    expect((await failure('forget_memory', args)).code).toBe('invalid_argument');
  }
  expect(await erased({ domain, src: 'a', dst: 'b', relation: 'calls' })).toEqual({ edges: 1 });
  expect(await erased({ domain, relation: 'owns' })).toEqual({ edges: 2 });
  expect(await rows('select src, dst, relation from graph.edges')).toEqual([['b', 'a', 'calls']]);
});

test('a session or a message that is not one alone needs its user, or its session', async () => {
  const { say, rows, failure, erased } = await newAgent();
  for (const [user, session] of [
    ['ann', '1'],
    ['bob', '1'],
    ['bob', '2'],
  ])
    await say(user, session);
  const hintFor = async (args) => (await failure('forget_memory', args)).hint;
  expect(await hintFor({ session_id: '1' })).toBe('Pass user_id too.');
  expect(await hintFor({ domain: 'conversation', id: 'm' })).toBe('Pass user_id too.');
  expect(await hintFor({ user_id: 'bob', id: 'm' })).toBe('Pass session_id too.');
  expect(await erased({ user_id: 'bob', session_id: '1', id: 'm' })).toEqual({ messages: 1, records: 1 });
  expect(await erased({ session_id: '1' })).toEqual({ messages: 1, records: 1 });
  expect(await rows('select user_id, session_id from warm.records')).toEqual([['bob', '2']]);
});

test('a fact that is superseded while its domain is erased does not come back', async () => {
  const { call, rows } = await newAgent();
  const users = Array.from({ length: 8 }, (_, n) => `user${n}`);
  const tell = (content) => users.map((user_id) => call('add_memory', { user_id, key: 'city', content }));
  await Promise.all(tell('Oslo'));
  await Promise.all([call('forget_memory', { domain: 'conversation' }), ...tell('Rome')]);
  expect(await rows("select * from warm.records where body = 'Oslo'")).toEqual([]);
});
