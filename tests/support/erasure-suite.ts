import { expect, test, vi } from 'vitest';
import { inline } from './agent.ts';
import { findIn, secret, secretNumber, secrets } from './traces.ts';

/**
 * `agents` gives one new tenant's user, and its eraser, which may be on another replica. `files` gives all that is
 * stored for a tenant, as `[name, bytes]`.
 */
export function erasureSuite({ agents, files }) {
  async function scene() {
    const [user, eraser] = await agents();
    const keyed = [];
    return {
      user,
      eraser,
      keyed,
      write(tool, args) {
        keyed.push([tool, { ...args, idempotency_key: secret() }]);
        return user.call(...keyed.at(-1));
      },
      async traces(texts) {
        // Reading the audit stores the records that are waiting.
        for (const agent of [user, eraser]) await agent.call('read_audit', { limit: 1 });
        return findIn(await files(user.tenant), texts);
      },
    };
  }
  const expectAllFound = (found, texts) => expect(Object.keys(found).sort()).toEqual(Object.keys(texts).sort());
  const statusOf = async (url) => (await fetch(url)).status;

  test('a purge leaves no byte of a dataset, and a retry does not bring it back', async () => {
    const { user, eraser, write, keyed, traces } = await scene();
    const texts = secrets('name formerName column cell uploaded description tag literal ticketed offered');
    const { name, formerName, column, cell, uploaded, description, tag, literal, ticketed, offered } = texts;
    const [number, other] = [secretNumber(), secret()];
    await user.remember('other', [{ text: other }]);
    await write('remember_dataset', {
      name: formerName,
      source: inline([{ [column]: cell }]),
      description,
      tags: [tag],
    });
    await write('update_dataset', { name: formerName, rename: name });
    await write('remember_dataset', { name, source: await user.upload(`${column}\n${uploaded}\n`), mode: 'append' });
    const sql = `select * from ${name} where ${column} not in ('${literal}', cast(${number} as varchar))`;
    await write('derive_dataset', { new_name: name, sql, mode: 'replace' });
    await user.failure('query_memory', { sql: `select 1 from other where text = "${cell}" or text = ${uploaded}` });
    await user.call('recall_dataset', { name, mode: 'stats' });
    const paged = { sql: `select * from ${name}`, limit: 1 };
    const { result_id } = await user.call('query_memory', paged);
    const exported = await user.download({ name, fmt: 'csv' });
    const unrelated = await user.download({ name: 'other' });
    const reading = await user.call('stream_dataset', { sql: `select '${ticketed}' as a from ${name}` });
    await user.call('open_ingest_stream', { name, mode: 'upsert', key: [offered] });
    await write('forget_dataset', { name });
    await user.remember(name, [{ [column]: cell }]);
    await user.call('start_large_upload', { name: `${name}.csv` });
    await user.call('list_memory', { tags: [tag] });
    expectAllFound(await traces({ ...texts, number }), { ...texts, number });

    const purge = { name, purge: true, idempotency_key: 'purge' };
    const reply = await eraser.call('forget_dataset', purge);
    expect(reply).toMatchObject({ forgotten: name, dependents: [], warnings: [] });
    expect(await traces({ ...texts, number })).toEqual({});
    expect(await traces({ other })).toHaveProperty('other');

    const links = [exported.presigned_url, reading.stream_url, unrelated.presigned_url];
    expect(await Promise.all(links.map(statusOf))).toEqual([404, 404, 200]);
    const { calls } = await eraser.call('read_audit', { id: name, tool: 'forget_dataset' });
    expect(calls.map((call) => call.arguments.name)).toEqual(Array(2).fill(expect.stringMatching(/^#\w{16}$/)));
    expect(await eraser.call('forget_dataset', purge)).toEqual(reply);
    await user.failure('query_memory', { ...paged, result_id, offset: 1 });
    for (const retry of keyed)
      expect(await user.failure(...retry)).toMatchObject({
        code: 'not_found',
        message: expect.stringContaining('purged'),
      });
    expect((await user.call('list_memory')).datasets).toMatchObject([{ name: 'other' }]);
  });

  test('a purge finds a name in another script, however it was spelled', async () => {
    const { user, eraser } = await scene();
    const [former, name] = ['İ売上Ä', `${'Ἄ'.repeat(60)}売上`];
    await user.remember(former, [{ n: 1 }]);
    await user.rows(`select * from "${former.normalize('NFD')}"`);
    await user.call('update_dataset', { name: former, rename: name.normalize('NFD') });
    await user.failure('query_memory', { sql: `select none from "${name}@1"` });
    const { stream_url: link } = await user.call('stream_dataset', { sql: `select * from "${name}"` });
    const audit = async () => JSON.stringify(await user.call('read_audit'));
    expect((await audit()).match(/売上/g)).toHaveLength(6);

    await eraser.call('forget_dataset', { name, purge: true });
    expect(await audit()).not.toContain('売上');
    expect(await statusOf(link)).toBe(404);
  });

  test('keep_current leaves no byte of the past, and a table that can be read and appended to', async () => {
    const { user, eraser, write, keyed, traces } = await scene();
    const texts = secrets('column cell deleted about literal');
    const { column, cell, deleted, about, literal } = texts;
    const rows = [
      { id: 1, who: 'Ann', [column]: cell },
      { id: 2, who: deleted, [column]: cell },
    ];
    await write('remember_dataset', { name: 'emp', source: inline(rows) });
    await write('update_dataset', { name: 'emp', column_descriptions: { [column]: about, who: 'The name' } });
    await user.call('recall_dataset', { name: 'emp', mode: 'stats' });
    const exported = await user.download({ name: 'emp' });
    await write('derive_dataset', {
      new_name: 'emp',
      sql: `select id, who from emp where ${column} <> '${literal}'`,
      mode: 'replace',
    });
    await write('update_dataset', { name: 'emp', delete_where: `who = '${deleted}'` });
    await write('remember_dataset', { name: 'emp', source: inline([{ id: 3, who: 'Cy' }]), mode: 'append' });
    expect(await user.rows(`select ${column} from "emp@1"`, { limit: 1 })).toEqual([[cell]]);
    expectAllFound(await traces(texts), texts);

    expect((await eraser.failure('forget_dataset', { name: 'emp', keep_current: true })).code).toBe('invalid_argument');
    const reply = await eraser.call('forget_dataset', { name: 'emp', purge: true, keep_current: true });
    expect(reply).toMatchObject({ kept_version: 4, erased_versions: 3, warnings: [] });
    expect(await traces(texts)).toEqual({});

    expect(await statusOf(exported.presigned_url)).toBe(404);
    for (const retry of keyed)
      expect((await user.call(...retry)).warnings).toEqual([expect.stringContaining('already done')]);
    expect((await user.failure('query_memory', { sql: 'select * from "emp@1"' })).code).toBe('not_found');
    expect((await user.failure('restore_dataset', { name: 'emp' })).code).toBe('not_found');
    expect(await user.rows('select * from emp order by id')).toEqual([
      [1, 'Ann'],
      [3, 'Cy'],
    ]);
    await user.remember('emp', [{ id: 4, who: 'Di' }], { mode: 'append' });
    expect(await user.rows('select who from emp order by id')).toEqual([['Ann'], ['Cy'], ['Di']]);
    expect(await user.call('inspect_dataset', { name: 'emp' })).toMatchObject({
      schema: [{ name: 'id' }, { name: 'who', description: 'The name' }],
      versions: [{ version: 4 }, { version: 5 }],
    });
  });

  test('keep_current also erases what an edit left in the files, and the steps that name it', async () => {
    const { user, eraser, write, traces } = await scene();
    const texts = secrets('column cell former literal note');
    const { column, cell, former, literal, note } = texts;
    const sql = `select 1 as ${former}, '${cell}' as ${column}, 'Ann' as who`;
    await write('derive_dataset', { new_name: 'emp', sql });
    await write('update_dataset', { name: 'emp', set: { who: "'Bo'" }, where: `who <> '${literal}'` });
    await write('update_dataset', { name: 'emp', rename_columns: { [former]: 'id' }, drop_columns: [column], note });
    expectAllFound(await traces(texts), texts);
    await eraser.call('forget_dataset', { name: 'emp', purge: true, keep_current: true });
    expect(await traces(texts)).toEqual({});
    expect(await user.rows('select * from emp')).toEqual([[1, 'Bo']]);
  });

  test('forget_memory leaves no byte of a user', async () => {
    const { user, eraser, write, keyed, traces } = await scene();
    const texts = secrets('user_id session_id id said fact key kind');
    const { user_id, session_id, id, said, fact, key, kind } = texts;
    await write('add_messages', { user_id, session_id, messages: [{ id, role: 'user', content: said }] });
    await write('add_memory', { user_id, key, kind, content: fact });
    await user.call('semantic_search', { domain: 'conversation', query: fact, kind });
    const kept = secret();
    await user.call('add_memory', { user_id: 'another', content: kept });
    await user.call('get_conversation_history', { user_id, query: fact });
    const exported = await user.download({ name: 'warm.records', fmt: 'csv' });
    await user.call('query_memory', { sql: 'select * from warm.records', limit: 1 });
    const reading = await user.call('stream_dataset', {
      sql: `select * from hot.messages where user_id = '${user_id}'`,
    });
    expectAllFound(await traces(texts), texts);

    const forget = { user_id, idempotency_key: 'forget' };
    const reply = await eraser.call('forget_memory', forget);
    expect(reply).toMatchObject({
      erased: { messages: 1, records: 2 },
      insights: [expect.stringContaining('Erased 3')],
    });
    expect(await traces(texts)).toEqual({});
    expect(await traces({ kept })).toHaveProperty('kept');

    expect(await Promise.all([exported.presigned_url, reading.stream_url].map(statusOf))).toEqual([404, 404]);
    const { calls } = await eraser.call('read_audit', { id: user_id });
    expect(calls.map(({ tool }) => tool)).toEqual([
      'forget_memory',
      'get_conversation_history',
      'add_memory',
      'add_messages',
    ]);
    expect(await eraser.call('forget_memory', forget)).toEqual(reply);
    for (const retry of keyed) await user.call(...retry);
    expect(await user.rows('select body from warm.records')).toEqual([[kept]]);
  });

  test('a purge ends the export and the stream that are reading the dataset', async () => {
    const { user, eraser, traces } = await scene();
    const cell = secret();
    await user.remember(
      'digits',
      Array.from({ length: 1000 }, (_, n) => ({ n })),
    );
    await user.remember('t', [{ cell }]);
    const endless =
      'select max(cell) as cell, sum(a.n % (b.n + c.n + d.n + 1)) as n from t, digits a, digits b, digits c, digits d';
    const { stream_url } = await user.call('stream_dataset', {
      sql: 'select cell, a.n + b.n as n from t, digits a, digits b',
    });
    const stalled = await fetch(stream_url);
    const onprogress = vi.fn();
    const running = user.send('export_dataset', { sql: endless }, { onprogress });
    await vi.waitUntil(() => onprogress.mock.calls.length, { timeout: 60_000 });

    await eraser.call('forget_dataset', { name: 't', purge: true });
    expect(await traces({ cell })).toEqual({});
    expect(JSON.parse((await running).content[0].text).code).toBe('not_found');
    await expect(stalled.arrayBuffer()).rejects.toThrow();
  });
}
