import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const STAFF = [
  { id: 1, team: 'a', mail: 'ann@example.com', phone: '5550001234', pay: 10, ssn: 'x1' },
  { id: 2, team: 'b', mail: 'bob@example.com', phone: '5550005678', pay: 20, ssn: 'x2' },
  { id: 3, team: 'a', mail: 'ann@example.com', phone: null, pay: 30, ssn: 'x3' },
];

async function shared(terms = {}, rows = STAFF, args = {}) {
  const [owner, reader] = [await server.agent(), await server.agent()];
  await owner.remember('staff', rows, args);
  const { share_id } = await owner.call('share_dataset', { name: 'staff', with: reader.tenant, ...terms });
  const acceptance = { name: 'theirs', source: { kind: 'share', share_id } };
  return {
    owner,
    reader,
    share_id,
    acceptance,
    accepted: await reader.call('remember_dataset', acceptance),
    edit: (edit) => owner.call('update_dataset', { name: 'staff', ...edit }),
    rows: () => reader.rows('SELECT * FROM theirs ORDER BY 1'),
  };
}

test('a reader gets the columns, rows and masks of the share, and each share has its own hashes', async () => {
  const terms = {
    columns: ['id', 'MAIL', 'phone', 'pay'],
    where: "team = 'a'",
    masks: { mail: 'hash', phone: 'partial', pay: 'null' },
  };
  const { accepted, share_id, owner, reader, rows } = await shared(terms);
  expect(accepted).toMatchObject({ source: 'share', source_ref: share_id, row_count: 2, lineage: { parents: [] } });
  const [[, hash]] = await rows();
  expect(hash).toMatch(/^[\da-f]{32}$/);
  expect(await rows()).toEqual([
    [1, hash, '***234', null],
    [3, hash, null, null],
  ]);
  expect((await reader.call('inspect_dataset', { name: 'theirs' })).shared_by).toBe(owner.tenant);
  const again = await owner.call('share_dataset', { name: 'staff', with: reader.tenant, masks: { mail: 'hash' } });
  await reader.call('remember_dataset', { name: 'other', source: { kind: 'share', share_id: again.share_id } });
  expect(await reader.rows('SELECT count(*) FROM theirs JOIN other USING (mail)')).toEqual([[0]]);
  expect((await owner.call('share_dataset', { name: 'staff' })).shares[1]).toMatchObject({
    ...terms,
    share_id,
    columns: ['id', 'mail', 'phone', 'pay'],
    accepted: true,
  });
});

test("it shows the owner's current rows and no earlier ones, and what was derived turns stale", async () => {
  const { owner, reader, edit, rows } = await shared({ columns: ['id', 'pay'], where: "team = 'a'" });
  await reader.call('derive_dataset', { new_name: 'total', sql: 'SELECT sum(pay) AS pay FROM theirs' });
  await edit({ delete_where: 'id = 1', set: { team: "'a'" }, where: 'id = 2' });
  expect(await reader.call('inspect_dataset', { name: 'total' })).toMatchObject({ stale: true, cannot_refresh: null });
  expect((await reader.call('refresh_dataset', { name: 'total' })).stale).toBe(false);
  expect(await reader.rows('SELECT * FROM total')).toEqual([[50]]);
  expect((await reader.failure('query_memory', { sql: 'SELECT * FROM "theirs@1"' })).code).toBe('forbidden');
  expect((await reader.failure('diff_dataset', { name: 'theirs' })).code).toBe('forbidden');
  await owner.remember('staff', [{ id: 4, team: 'a', pay: 1 }], { mode: 'append' });
  expect((await reader.call('list_memory')).datasets[0]).toMatchObject({ name: 'theirs', row_count: 3, stale: false });
  await edit({ delete_where: 'true' });
  expect(await rows()).toEqual([]);
});

test('columns are followed through renames, and one that comes later is not shared, under any name', async () => {
  const { owner, reader, edit, rows } = await shared({ columns: ['id', 'pay', 'mail'], where: "team = 'b'" });
  await edit({ rename_columns: { pay: 'ssn', ssn: 'pay', team: 'unit' }, types: { id: 'varchar' }, rename: 'people' });
  await owner.call('update_dataset', { name: 'people', add_columns: { team: "'b'" }, rename: 'staff' });
  expect(await rows()).toEqual([['2', 20, 'bob@example.com']]);
  await edit({ drop_columns: ['mail'] });
  await edit({ rename_columns: { pay: 'mail' } });
  expect(await rows()).toEqual([['2', 20]]);

  expect((await edit({ drop_columns: ['unit'] })).warnings.join()).toContain('gives no rows now');
  const failure = await reader.failure('query_memory', { sql: 'SELECT * FROM theirs' });
  expect([failure.code, JSON.stringify(failure)]).toEqual(['conflict', expect.not.stringMatching(/team|unit/)]);
  expect((await owner.call('share_dataset', { name: 'staff' })).shares[0].problem).toContain('"team"');
  await owner.call('restore_dataset', { name: 'staff' });
  expect(await rows()).toEqual([['2', 20]]);
});

test('with no columns named, later ones and later fields stay unshared, and so does a hidden order', async () => {
  const { owner, rows } = await shared({}, [{ id: 1, home: { city: 'Oslo' } }]);
  await owner.remember('staff', [{ id: 2, home: { city: 'Rome', door: 7 }, pay: 1 }], { mode: 'append' });
  expect(await rows()).toEqual([
    [1, { city: 'Oslo' }],
    [2, { city: 'Rome' }],
  ]);
  await owner.call('update_dataset', { name: 'staff', types: { home: 'varchar' } });
  expect(await rows()).toEqual([[1], [2]]);
  const ranked = Array.from({ length: 30 }, (_, id) => ({ id, pay: (id * 7) % 31 }));
  const { reader } = await shared({ columns: ['id'] }, ranked, { sort_by: ['pay'] });
  expect((await reader.call('recall_dataset', { name: 'theirs' })).rows.flat()).toEqual(ranked.map(({ id }) => id));
});

test('the reader can label, forget and restore it, but neither change nor share it', async () => {
  const { reader, edit, rows } = await shared({ columns: ['id'] });
  const name = 'theirs';
  for (const [tool, args] of [
    ['update_dataset', { name, delete_where: 'id = 1' }],
    ['remember_dataset', { name, mode: 'append', source: { kind: 'inline', records: [{ id: 9 }] } }],
    ['derive_dataset', { new_name: name, mode: 'replace', sql: 'SELECT * FROM theirs' }],
    ['restore_dataset', { name }],
    ['share_dataset', { name, with: 'third' }],
  ])
    expect([tool, (await reader.failure(tool, args)).code]).toEqual([tool, 'forbidden']);
  await reader.call('update_dataset', { name, description: 'From HR' });
  await reader.call('forget_dataset', { name });
  await edit({ delete_where: 'id > 1' });
  await reader.call('restore_dataset', { name });
  expect(await rows()).toEqual([[1]]);
});

test.each([
  ['a revoke', 'share_dataset', (id) => ({ revoke: id })],
  ['a forget', 'forget_dataset', () => ({})],
  ['a purge', 'forget_dataset', () => ({ purge: true })],
  ['an erasure of the past', 'forget_dataset', () => ({ purge: true, keep_current: true })],
])('%s ends links, tickets, pages and caches at once, and names what was derived', async (_, tool, argsOf) => {
  const { owner, reader, share_id, acceptance, edit, rows } = await shared({ columns: ['id'] });
  const [args, sql] = [argsOf(share_id), 'SELECT * FROM theirs ORDER BY 1'];
  await rows();
  await reader.call('derive_dataset', { new_name: 'copy', sql });
  const { result_id } = await reader.call('query_memory', { sql, limit: 1 });
  const links = [
    (await reader.download({ name: 'theirs' })).presigned_url,
    (await reader.call('stream_dataset', { sql })).stream_url,
  ];
  if (args.keep_current) await edit({ delete_where: 'id > 1' });

  expect((await owner.call(tool, { name: 'staff', ...args })).warnings.join()).toContain(
    'keeps what it derived: "copy"',
  );
  for (const link of links) expect((await fetch(link)).status).toBe(404);
  expect((await reader.failure('query_memory', { sql, offset: 1, result_id })).code).toBe('not_found');
  if (args.keep_current) expect(await rows()).toEqual([[1]]);
  else {
    expect((await reader.failure('query_memory', { sql })).code).toBe('not_found');
    expect((await reader.failure('restore_dataset', { name: 'theirs' })).code).toBe('not_found');
    expect((await reader.failure('remember_dataset', acceptance)).code).toBe('not_found');
  }
  expect(await reader.call('inspect_dataset', { name: 'copy' })).toMatchObject({ row_count: 3, stale: true });
  const recorded = async (agent, event) =>
    (await agent.call('read_audit', { tool: event })).calls.map((call) => call.arguments);
  expect(await recorded(owner, 'share_accepted')).toEqual([{ share_id }]);
  expect(await recorded(reader, args.keep_current ? 'share_erased' : 'share_ended')).toEqual([{ share_id }]);
});

test('a share tells nothing of other tenants, and is for its reader alone', async () => {
  const { owner, reader, acceptance, share_id } = await shared();
  const grant = async (tenant) => {
    const { shares, warnings } = await owner.call('share_dataset', { name: 'staff', with: tenant });
    return JSON.stringify([{ ...shares[0], share_id: '', created_at: '' }, warnings]).replaceAll(tenant, '');
  };
  expect(await grant('nobody-has-this-name')).toBe(await grant(reader.tenant));
  const stranger = await server.agent();
  const unknown = { ...acceptance, source: { kind: 'share', share_id: '0'.repeat(24) } };
  expect(await stranger.failure('remember_dataset', acceptance)).toEqual(
    await stranger.failure('remember_dataset', unknown),
  );
  await stranger.remember('staff', [{ id: 1 }]);
  expect((await stranger.failure('share_dataset', { name: 'staff', revoke: share_id })).code).toBe('not_found');
});

test('terms that are wrong, or that would share more than was meant, are refused', async () => {
  const owner = await server.agent();
  await Promise.all(['staff', 'allowed'].map((name) => owner.remember(name, STAFF)));
  for (const terms of [
    { columns: [] },
    { where: '' },
    { columns: ['idd'] },
    { masks: { mial: 'hash' } },
    { masks: { mail: 'blur' } },
    { where: 'CAST(mail AS integer) > 0' },
    { where: 'id IN (SELECT id FROM allowed)' },
    { where: "current_date < DATE '2999-01-01'" },
    { where: 'true) UNION ALL (SELECT * FROM allowed' },
    { with: owner.tenant },
    { with: undefined, columns: ['id'] },
  ])
    expect((await owner.failure('share_dataset', { name: 'staff', with: 'other', ...terms })).code).toMatch(
      /^(invalid_argument|sql_)/,
    );
  expect((await owner.call('share_dataset', { name: 'staff' })).shares).toEqual([]);
});

test.each(['a replace', 'a skipped step', 'a step from before the share'])(
  'names that were swapped, and come back by %s, leak nothing',
  async (way) => {
    const [owner, reader] = [await server.agent(), await server.agent()];
    await owner.remember('raw', STAFF);
    await owner.call('derive_dataset', { new_name: 'staff', sql: 'SELECT id, team, ssn FROM raw' });
    const swap = () => owner.call('update_dataset', { name: 'staff', rename_columns: { team: 'ssn', ssn: 'team' } });
    const isBefore = way.includes('before');
    if (isBefore) await swap();
    const { share_id } = await owner.call('share_dataset', {
      name: 'staff',
      with: reader.tenant,
      columns: ['id', isBefore ? 'ssn' : 'team'],
    });
    await reader.call('remember_dataset', { name: 'theirs', source: { kind: 'share', share_id } });
    if (!isBefore) await swap();
    const { warnings } = await (way === 'a replace'
      ? owner.remember('staff', STAFF, { mode: 'replace' })
      : owner.call('refresh_dataset', { name: 'staff', skip_steps: [2] }));
    expect(warnings.join()).toContain('no longer has');
    expect(await reader.rows('SELECT * FROM theirs ORDER BY 1')).toEqual([[1], [2], [3]]);
  },
);

test('a condition whose column gets another type gives no rows, until that is undone', async () => {
  const { owner, reader, edit, rows } = await shared({ columns: ['id'], where: 'pay < 25' });
  await owner.remember('staff', [{ id: 4, pay: 100.5 }], { mode: 'append' });
  expect(await rows()).toEqual([[1], [2]]);
  expect((await edit({ types: { pay: 'varchar' } })).warnings.join()).toMatch(/gives no rows now.*"pay" as bigint/);
  expect((await owner.call('share_dataset', { name: 'staff' })).shares[0].problem).toContain('now varchar');
  expect(await reader.failure('query_memory', { sql: 'SELECT * FROM theirs' })).toMatchObject({ code: 'conflict' });
  await owner.call('restore_dataset', { name: 'staff' });
  expect(await rows()).toEqual([[1], [2]]);
});

test('dates that come back as text are not compared as text', async () => {
  const days = (...written) => written.map((day, at) => ({ id: at + 1, day, at: { day } }));
  const types = { day: 'date', at: 'row(day date)' };
  for (const column of ['day', '"at".day']) {
    const terms = { columns: ['id'], where: `CAST(${column} AS varchar) < '2024-01-01'` };
    const { owner, reader, rows } = await shared(terms, days('2023-06-15', '2025-06-15'), { types });
    expect(await rows()).toEqual([[1]]);
    await owner.remember('staff', days('15 Jun, late', '15 Jun, later'), { mode: 'replace' });
    expect(await reader.failure('query_memory', { sql: 'SELECT * FROM theirs' })).toMatchObject({ code: 'conflict' });
  }
});

test('the owner is told of nested values that a new type takes from a share', async () => {
  const { owner, edit } = await shared({}, [
    { id: 1, later: null, home: { city: 'a', geo: { x: 1 } }, kids: [{ age: 1 }] },
  ]);
  const write = async (row, mode) => (await owner.remember('staff', [row], { mode })).warnings.join();
  expect(await write({ id: 2, later: { secret: 1 } }, 'append')).toContain('no longer has "later"');
  expect((await edit({ types: { kids: 'varchar' } })).warnings.join()).toContain('no longer has "kids"');
  expect(await write({ id: 3, home: { city: 'b', geo: 'x' } }, 'replace')).toContain('no longer has "home.geo"');
  expect((await owner.call('share_dataset', { name: 'staff' })).shares[0].columns).toEqual(['id', 'home']);
});

test('a reader is told that the dataset of its owner is stale, and nothing more', async () => {
  const [owner, reader] = [await server.agent(), await server.agent()];
  await owner.remember('payroll', [{ n: 1 }]);
  await owner.call('derive_dataset', { new_name: 'staff', sql: 'SELECT * FROM payroll' });
  const { share_id } = await owner.call('share_dataset', { name: 'staff', with: reader.tenant });
  const source = { kind: 'share', share_id };
  await reader.call('remember_dataset', { name: 'theirs', source });
  await reader.call('derive_dataset', { new_name: 'mine', sql: 'SELECT * FROM theirs' });
  await reader.remember('apart', [{ n: 1 }]);
  await reader.call('derive_dataset', { new_name: 'unrelated', sql: 'SELECT * FROM apart' });
  const said = async (tool, args) => (await reader.call(tool, args)).warnings ?? [];
  const reads = async (name) => [
    await said('query_memory', { sql: `SELECT * FROM ${name}` }),
    await said('recall_dataset', { name }),
    await said('inspect_dataset', { name }),
    await said('export_dataset', { name }),
  ];
  const each = (...warnings) => Array(4).fill(warnings);
  const told = (subject) => `${subject} is shared with you, and is out of date at its owner, who alone can refresh it.`;
  expect(await reads('theirs')).toEqual(each());

  await owner.remember('payroll', [{ n: 2 }], { mode: 'append' });
  expect(await reads('theirs')).toEqual(each(told('"theirs"')));
  expect(await reads('mine')).toEqual(each(told('A source of "mine"')));
  expect(await reads('unrelated')).toEqual(each());
  expect(await said('refresh_dataset', { name: 'theirs' })).toContain(told('"theirs"'));
  expect(await said('remember_dataset', { name: 'again', source })).toEqual([told('"again"')]);

  await owner.call('refresh_dataset', { name: 'staff' });
  expect(await reads('theirs')).toEqual(each());
});

test('floats that are equal are masked alike, at any depth', async () => {
  const [owner, reader] = [await server.agent(), await server.agent()];
  await owner.call('derive_dataset', {
    new_name: 'floats',
    sql: `SELECT id, CAST(v AS double) AS d, CAST(v AS real) AS r, ARRAY[CAST(v AS double)] AS list,
       MAP(ARRAY['k'], ARRAY[CAST(v AS double)]) AS pairs
     FROM (VALUES (1, '0.0'), (2, '-0.0'), (3, '1.5')) AS t(id, v)`,
  });
  const masks = { d: 'hash', r: 'hash', list: 'hash', pairs: 'hash' };
  const { share_id } = await owner.call('share_dataset', { name: 'floats', with: reader.tenant, masks });
  await reader.call('remember_dataset', { name: 'theirs', source: { kind: 'share', share_id } });
  const [zero, negative, other] = await reader.rows('SELECT d, r, list, pairs FROM theirs ORDER BY id');
  expect(negative).toEqual(zero);
  expect(other.filter((hash) => zero.includes(hash))).toEqual([]);
});
