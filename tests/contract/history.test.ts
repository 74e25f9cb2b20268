import { describe, expect, test } from 'vitest';
import { inline } from '../support/agent.ts';
import { inDialect } from '../support/backend.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const ROWS = [
  { id: 1, Price: 10, note: 'a' },
  { id: 2, Price: 20, note: null },
];

async function withOrders() {
  const agent = await server.agent();
  await agent.remember('orders', ROWS);
  return Object.assign(agent, {
    all: (name = 'orders') => agent.rows(`SELECT * FROM ${name} ORDER BY 1`),
    derive: (name, sql, args = {}) => agent.call('derive_dataset', { new_name: name, sql, ...args }),
    isStale: async (name) => (await agent.call('inspect_dataset', { name })).stale,
    grow: () => agent.remember('orders', [{ id: 3, Price: 30 }], { mode: 'append' }),
  });
}

describe('restore_dataset', () => {
  test.each([
    ['replace', 'remember_dataset', { source: inline([{ other: true }]), mode: 'replace' }],
    ['append', 'remember_dataset', { source: inline([{ id: 3, extra: 1 }]), mode: 'append' }],
    ['upsert', 'remember_dataset', { source: inline([{ id: 1, Price: 0.5 }]), mode: 'upsert', key: ['id'] }],
    ['delete', 'update_dataset', { delete_where: 'id = 1' }],
    ['forget', 'forget_dataset', {}],
  ])('undoes a %s', async (operation, tool, args) => {
    const agent = await withOrders();
    const first = await agent.call('inspect_dataset', { name: 'orders' });
    await agent.call(tool, { name: 'orders', ...args });
    const restored = await agent.call('restore_dataset', { name: 'orders' });
    expect(restored).toMatchObject({ schema: first.schema, size_bytes: first.size_bytes });
    expect(restored.warnings.join()).toContain(`The ${operation}`);
    expect(await agent.all()).toEqual(ROWS.map(Object.values));
    const { versions } = await agent.call('inspect_dataset', { name: 'orders' });
    expect(versions.map((each) => each.operation)).toEqual(
      ['create', operation, 'restore'].filter((op) => op !== 'forget'),
    );
  });

  test('says when there is nothing to undo, and a purge leaves nothing', async () => {
    const agent = await withOrders();
    expect(await agent.failure('restore_dataset', { name: 'orders' })).toMatchObject({ code: 'not_found' });
    await agent.call('forget_dataset', { name: 'orders' });
    expect((await agent.failure('recall_dataset', { name: 'orders' })).hint).toContain('restore_dataset');
    await agent.call('forget_dataset', { name: 'orders', purge: true });
    expect(await agent.failure('restore_dataset', { name: 'orders' })).toMatchObject({ code: 'not_found' });
  });
});

describe('an upsert', () => {
  const upsert = (records, key = ['ID']) => ({ name: 'orders', source: inline(records), mode: 'upsert', key });

  test('updates in place, adds at the end, and keeps what it was not given', async () => {
    const agent = await withOrders();
    await agent.grow();
    const { warnings } = await agent.call(
      'remember_dataset',
      upsert([
        { id: 9, price: 90 },
        { id: 1, price: null },
      ]),
    );
    expect(warnings.at(-1)).toBe('1 row(s) were updated and 1 added. Updated rows keep their "note".');
    const rows = [
      [1, null, 'a'],
      [2, 20, null],
      [3, 30, null],
      [9, 90, null],
    ];
    expect((await agent.call('recall_dataset', { name: 'orders' })).rows).toEqual(rows);
    expect(await agent.all()).toEqual(rows);
  });

  test.each([
    [upsert([{ id: 5 }, { id: 6 }, { id: 5 }]), 'Rows 1 and 3 have the same key: 5'],
    [upsert([{ id: 5 }, { id: null }]), 'Row 2 has a null'],
    [upsert([{ Price: 5 }]), 'no column "ID"'],
    [upsert([{ id: 5 }], null), 'needs a key'],
  ])('refuses case %#', async (request, cause) => {
    expect((await (await withOrders()).failure('remember_dataset', request)).message).toContain(cause);
  });
});

describe('update_dataset', () => {
  test('deletes only where the condition is true, and renames in the same step', async () => {
    const agent = await withOrders();
    const request = { name: 'orders', rename: 'kept', delete_where: "note = 'a' AND price > 0 -- why" };
    expect(await agent.call('update_dataset', request)).toMatchObject({ name: 'kept', version: 2, row_count: 1 });
    expect(await agent.call('query_memory', { sql: 'SELECT * FROM kept' })).toMatchObject({
      columns: ['id', 'Price', 'note'],
      rows: [[2, 20, null]],
    });
    expect(await agent.call('update_dataset', { name: 'kept', delete_where: 'id = 7' })).toMatchObject({ version: 2 });
    expect((await agent.call('list_memory')).datasets).toMatchObject([{ name: 'kept' }]);
  });

  test('takes a leading WHERE, and says why = NULL deletes nothing', async () => {
    const agent = await withOrders();
    const remove = (delete_where) => agent.call('update_dataset', { name: 'orders', delete_where });
    expect((await remove('note = null')).warnings.join()).toContain('IS NULL');
    await remove(' Where note IS NULL');
    expect(await agent.rows('SELECT id FROM orders')).toEqual([[1]]);
  });

  test.each([
    ['true) UNION ALL SELECT * FROM orders WHERE (true', 'sql_refused', 'brackets'],
    ['id IN (SELECT 1 FROM information_schema.tables)', 'sql_refused', 'outside your memory'],
    ['id = 1 AND nope', 'sql_error', 'in delete_where at line 1, column 12'],
  ])('refuses %s', async (predicate, code, cause) => {
    const error = await (await withOrders()).failure('update_dataset', { name: 'orders', delete_where: predicate });
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
  });

  test('sets descriptions that a search finds, with no new version', async () => {
    const agent = await withOrders();
    const request = { name: 'orders', tags: ['shop'], column_descriptions: { price: 'In Euro cents' } };
    expect(await agent.call('update_dataset', request)).toMatchObject({
      version: 1,
      tags: ['shop'],
      schema: [{}, { description: 'In Euro cents' }, {}],
    });
    expect((await agent.call('list_memory', { search: 'euro' })).datasets).toHaveLength(1);
    await agent.remember('taken', ROWS);
    expect(await agent.failure('update_dataset', { name: 'orders', rename: 'taken' })).toMatchObject({
      code: 'already_exists',
    });
  });
});

describe('lineage', () => {
  async function withChain() {
    const agent = await withOrders();
    await agent.derive('doubled', 'SELECT price * 2 AS price FROM orders');
    await agent.derive('total', 'SELECT sum(price) AS total FROM doubled');
    return agent;
  }

  test('a refresh rebuilds what is stale, in order, across a rename', async () => {
    const agent = await withChain();
    await agent.grow();
    await agent.call('update_dataset', { name: 'orders', rename: 'sales' });
    await agent.remember('orders', [{ Price: 1000 }]);
    expect((await agent.call('query_memory', { sql: 'SELECT * FROM total' })).warnings.join()).toContain('stale');
    const request = { name: 'total', idempotency_key: 'once' };
    const reply = await agent.call('refresh_dataset', request);
    expect(reply).toMatchObject({ refreshed: ['doubled', 'total'], stale: false, version: 2 });
    expect(await agent.call('refresh_dataset', request)).toEqual(reply);
    expect(await agent.call('query_memory', { sql: 'SELECT * FROM total' })).toMatchObject({
      rows: [[120]],
      warnings: [],
    });
    expect(await agent.call('refresh_dataset', { name: 'total' })).toMatchObject({ refreshed: [], version: 2 });
  });

  test('a replace names what it may break, and the failed refresh leaves whole versions', async () => {
    const agent = await withChain();
    const { warnings } = await agent.remember('orders', [{ id: 'x', cost: 1 }], { mode: 'replace' });
    expect(warnings[0]).toMatch(
      /removed "Price", "note"; added "cost"; changed "id" from bigint to varchar.*"doubled"/,
    );
    const error = await agent.failure('refresh_dataset', { name: 'total' });
    expect(error).toMatchObject({
      code: 'sql_error',
      message: expect.stringContaining('"doubled" could not be rebuilt'),
    });
    expect(await agent.all('total')).toEqual([[60]]);
  });

  test('a change of columns warns only of the dependents that are still to be rebuilt', async () => {
    const agent = await withOrders();
    await agent.remember('base', [{ id: 1 }]);
    await agent.derive('mid', 'SELECT * FROM base');
    for (const name of ['one', 'other']) await agent.derive(name, 'SELECT id FROM mid');
    await agent.derive('pinned', 'SELECT id FROM "mid@1"');
    const saidAfter = async (row, request) => {
      await agent.remember('base', [row], { mode: 'replace' });
      return (await agent.call('refresh_dataset', request)).warnings;
    };
    expect(await saidAfter({ id: 1, a: 1 }, { name: 'one' })).toEqual([
      `The columns of "mid" differ from its last version's: added "a". That may break a refresh of "other".`,
    ]);
    expect(await saidAfter({ id: 1, a: 1, b: 1 }, { name: 'mid', downstream: true })).toEqual([
      `The columns differ from the last version's: added "b".`,
    ]);
    const { warnings } = await agent.remember('mid', [{ n: 1 }], { mode: 'replace' });
    expect(warnings[0]).toMatch(/may break a refresh of "one", "other"\.$/);
  });

  test('a forgotten parent stops a refresh until it is restored', async () => {
    const agent = await withChain();
    await agent.call('forget_dataset', { name: 'orders' });
    expect((await agent.failure('refresh_dataset', { name: 'total' })).message).toContain(
      '"orders", which was forgotten',
    );
    await agent.call('restore_dataset', { name: 'orders' });
    expect(await agent.call('refresh_dataset', { name: 'total' })).toMatchObject({ stale: false });
  });

  test('a dataset derived from itself means the version that it read', async () => {
    const agent = await withOrders();
    await agent.derive('orders', 'SELECT id + 1 AS id FROM orders', { mode: 'replace' });
    expect(await agent.isStale('orders')).toBe(false);
    await agent.call('refresh_dataset', { name: 'orders', force: true });
    expect(await agent.all()).toEqual([[2], [3]]);
  });
});

test('scratch datasets join with others, and can be kept', async () => {
  const agent = await withOrders();
  const scratch = await agent.derive('orders', 'SELECT 2 AS id', { target: 'scratch' });
  expect(scratch).toMatchObject({ name: 'scratch.orders', expires_at: expect.any(String) });
  expect(await agent.rows('SELECT price FROM orders JOIN scratch.orders s USING (id)')).toEqual([[20]]);
  expect(await (await server.agent()).failure('query_memory', { sql: 'SELECT * FROM scratch.orders' })).toMatchObject({
    code: 'not_found',
  });
  expect(await agent.call('update_dataset', { name: 'scratch.orders', rename: 'kept' })).toMatchObject({
    expires_at: null,
  });
});

test('a profile is exact, and follows the version', async () => {
  const agent = await withOrders();
  await agent.remember('orders', [{ id: 3, Price: 10, list: [1] }], { mode: 'append' });
  const stats = (version?) => agent.call('recall_dataset', { name: 'orders', mode: 'stats', version });
  expect((await stats()).profile).toMatchObject([
    { name: 'id', nulls: 0, distinct: 3, min: 1, max: 3, common: [] },
    { name: 'Price', distinct: 2, common: [{ value: 10, count: 2 }] },
    { name: 'note', nulls: 2, min: 'a' },
    { name: 'list', nulls: 2, distinct: 1, min: null },
  ]);
  expect(await stats()).toEqual(await stats(2));
  expect((await stats(1)).profile[0]).toMatchObject({ max: 2 });
});

test("explain gives a plan in the caller's names, and runs nothing", async () => {
  const sql = 'SELECT CAST(note AS integer) FROM orders WHERE id > 1';
  const { columns, rows } = await (await withOrders()).call('query_memory', { sql, explain: true });
  expect(columns).toEqual(['plan']);
  expect(rows.join('\n')).toMatch(inDialect({ duckdb: /SCAN/, trino: /table = orders\b/ }));
  expect(rows.join('\n')).not.toMatch(/in_[\da-f]{24}|s3:|tenants\//);
});

test('a cached result is never out of date', async () => {
  const agent = await withOrders();
  const ask = (sql = 'SELECT count(*) FROM orders') => agent.call('query_memory', { sql });
  expect([await ask(), await ask()]).toMatchObject([{ cached: false }, { cached: true, rows: [[2]] }]);
  await agent.grow();
  expect(await ask()).toMatchObject({ cached: false, rows: [[3]] });
  await agent.call('forget_dataset', { name: 'orders' });
  await agent.remember('orders', [ROWS[0]]);
  expect(await ask()).toMatchObject({ cached: false, rows: [[1]] });
  for (const sql of ['SELECT now()', 'SELECT random()', 'SELECT current_date']) {
    expect([await ask(sql), await ask(sql)]).toMatchObject([{ cached: false }, { cached: false }]);
  }
});

test('many small appends are merged, and every version keeps its rows in order', async () => {
  const agent = await server.agent();
  const upTo = (count) => Array.from({ length: count }, (_, n) => [n]);
  for (const [n] of upTo(17)) await agent.remember('t', [{ n }], { mode: 'append' });
  const { size_bytes: one } = await agent.remember('one', [{ n: 0 }]);
  expect((await agent.call('inspect_dataset', { name: 't' })).size_bytes).toBeLessThan(8 * one);
  for (const version of [7, 8, 9, 17]) {
    expect((await agent.call('recall_dataset', { name: 't', version })).rows).toEqual(upTo(version));
    expect(await agent.rows(`SELECT n FROM "t@${version}" ORDER BY n`)).toEqual(upTo(version));
  }
});
