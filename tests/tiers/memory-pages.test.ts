import { describe, expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const numbered = (count, text) => Array.from({ length: count }, (_, n) => text(n));
const contentsOf = (pages) => pages.flatMap(({ rows_preview }) => rows_preview.map(({ content }) => content));

async function newUser() {
  const agent = await server.agent();
  const user_id = 'ada';
  const read = async (args) => {
    const reply = await agent.call('get_conversation_history', { user_id, ...args });
    expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(32_000);
    return reply;
  };
  return {
    agent,
    read,
    say: (session_id, contents, fields = {}) =>
      agent.call('add_messages', {
        user_id,
        session_id,
        messages: contents.map((content, n) => ({ role: 'user', id: `${n}`, content, ...fields })),
      }),
    learn: (content, args = {}) => agent.call('add_memory', { user_id, content, ...args }),
    forget: ({ id, session_id }) => agent.call('forget_memory', { user_id, id, session_id }),
    /** Every page. `meanwhile` runs after the first. */
    async walk(args, meanwhile = async (_first) => {}) {
      const pages = [await read(args)];
      await meanwhile(pages[0].rows_preview);
      while (pages.at(-1).next_cursor !== null) pages.push(await read({ ...args, cursor: pages.at(-1).next_cursor }));
      return pages;
    },
  };
}

describe('pages of memories', () => {
  test('only picks facts or messages, with or without a query', async () => {
    const ada = await newUser();
    await ada.learn('Likes tea');
    await ada.say('s', ['More tea?']);
    for (const query of [undefined, 'tea']) {
      expect(contentsOf(await ada.walk({ query, only: 'facts' }))).toEqual(['Likes tea']);
      expect(contentsOf(await ada.walk({ query, only: 'messages' }))).toEqual(['More tea?']);
    }
  });

  test.each(['1901-01-01T00:00:00.000001Z', '2298-01-01T00:00:00.000001Z'])(
    'turns that share the time %s, their ids and their places each come once',
    async (ts) => {
      const ada = await newUser();
      const sessions = ['a', 'b', 'c'].map((session) => numbered(4, (n) => `${session} ${n}`));
      for (const [at, turns] of sessions.entries()) await ada.say(`s${at}`, turns, { ts });
      const pages = await ada.walk({ k: 2 });
      expect(pages).toHaveLength(6);
      expect(contentsOf(pages).sort()).toEqual(sessions.flat());
    },
  );

  test.each([undefined, 'tea'])('writes between pages skip and repeat nothing, with the query %s', async (query) => {
    const ada = await newUser();
    const turns = numbered(6, (n) => `turn ${n} ${'tea '.repeat(n)}`);
    const facts = numbered(6, (n) => `fact ${n} on tea`);
    await ada.say('s', turns);
    for (const fact of facts) await ada.learn(fact, { key: fact });
    const pages = await ada.walk({ query, k: 3, include_superseded: true }, async (first) => {
      await ada.forget(first.at(-1));
      await ada.say('later', ['new tea tea tea tea', 'new tea']);
      await ada.learn(facts[0]);
      await ada.learn(facts[5]);
      await ada.learn('new under an old key', { key: facts[4] });
    });
    const given = contentsOf(pages);
    expect(new Set(given).size).toBe(given.length);
    expect(given.filter((content) => !content.startsWith('new')).sort()).toEqual([...facts, ...turns]);
  });

  test('a query pages past the rows that it ranks, with every match before the rest', async () => {
    const ada = await newUser();
    const [matches, others] = [numbered(330, (n) => `tea ${n}`), numbered(40, (n) => `other ${n}`)];
    await ada.say('old', matches);
    await ada.say('new', others);
    const pages = await ada.walk({ query: 'tea', k: 70 }, ([first]) => ada.forget(first));
    expect(contentsOf(pages).slice(0, 330).sort()).toEqual(matches.sort());
    expect(contentsOf(pages).slice(330)).toEqual(others.reverse());
    expect(pages.map(({ more_matches }) => more_matches)).toEqual([true, true, true, true, false, false]);
  });

  test.each([undefined, 'turn'])('a full reply has fewer rows, not shorter texts, with the query %s', async (query) => {
    const ada = await newUser();
    const turns = numbered(10, (n) => `turn ${n} ${'é'.repeat(3000)}`);
    await ada.say('s', turns);
    const pages = await ada.walk({ query, k: 200 });
    expect(pages.map(({ row_count }) => row_count)).toEqual([3, 3, 3, 1]);
    expect(contentsOf(pages).sort()).toEqual(turns);
  });

  test('a text longer than a reply is cut once, and its rest is read in pieces', async () => {
    const ada = await newUser();
    const long = numbered(5000, (n) => `${n}😀"\u0001東`).join('');
    await ada.say('s', ['before', long, 'after']);
    const pages = await ada.walk({});
    expect(contentsOf(pages)).toEqual(['after', expect.stringMatching(/… \[shortened\]$/), 'before']);
    const [cut] = pages[1].rows_preview;
    const rest = contentsOf(await ada.walk({ cursor: cut.rest_cursor }));
    expect(cut.content.replace('… [shortened]', '') + rest.join('')).toBe(long);
    await ada.forget(cut);
    const gone = await ada.agent.failure('get_conversation_history', { user_id: 'ada', cursor: cut.rest_cursor });
    expect(gone.code).toBe('not_found');
  });

  test('long metadata gives way to the text', async () => {
    const ada = await newUser();
    const content = 'a'.repeat(22_000);
    await ada.learn(content, { metadata: { note: 'b'.repeat(30_000) } });
    expect(await ada.read({})).toMatchObject({ truncated: true, next_cursor: null, rows_preview: [{ content }] });
  });

  test('a cursor that was changed, or is from another search, is refused', async () => {
    const ada = await newUser();
    await ada.say('s', ['one', 'two']);
    const { next_cursor: cursor } = await ada.read({ k: 1 });
    for (const args of [{ cursor: cursor.slice(0, -1) }, { cursor, query: 'one' }, { cursor, user_id: 'bo' }]) {
      const error = await ada.agent.failure('get_conversation_history', { user_id: 'ada', ...args });
      expect(error.code).toBe('invalid_argument');
    }
  });
});

describe('rows that match nothing', () => {
  const hit = `The oboe ${'is loud. '.repeat(1000)}`;
  const others = numbered(60, (n) => `${n} ${'filler '.repeat(300)}`);

  test('cost no memory its text or its room, even from the session of a better hit', async () => {
    const ada = await newUser();
    await ada.learn(hit);
    await ada.say('s', [...others, 'oboe reed cane knife']);
    const reply = await ada.read({ query: 'oboe reed cane knife', k: 100 });
    const matches = reply.rows_preview.filter(({ score }) => score > 0).map(({ content }) => content);
    expect(matches.sort()).toEqual([others[58], others[59], hit, 'oboe reed cane knife']);
    expect(reply.more_matches).toBe(false);
  });

  test('cost no record its text, and still fill the reply', async () => {
    const agent = await server.agent();
    const rows = [hit, ...others].map((body, n) => ({ id: `${n}`, body }));
    await agent.call('load_tier', { domain: 'music', into: 'records', rows });
    const search = (query, k) => agent.call('semantic_search', { domain: 'music', query, k });
    const reply = await search('oboe', 20);
    expect(reply).toMatchObject({ row_count: 20, truncated: true, more_matches: false });
    expect(reply.rows_preview).toHaveLength(20);
    expect(reply.rows_preview[0].body).toBe(hit);
    expect((await search('filler', 5)).more_matches).toBe(true);
  });
});
