import { tableFromIPC } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { columnsOf } from '../support/datasets.ts';
import { withTable } from '../support/editing.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

describe('update_dataset', () => {
  test('takes every part in order as one version, which restore_dataset undoes', async () => {
    const agent = await withTable(server);
    const before = await agent.stored();
    const reply = await agent.edit({
      delete_where: 'id = 2',
      set: { CITY: "'Oslo' -- the capital", qty: 3, price: 'price * qty * 10' },
      where: "WHERE city = 'Olso'",
      add_columns: { cost: 'qty * 2', double_cost: 'cost * 2', checked: true },
      types: { qty: 'varchar' },
      rename_columns: { qty: 'units' },
      drop_columns: ['cost'],
      sort_by: ['day'],
      note: 'Tidy up',
    });
    expect(reply).toMatchObject({ version: 2, changed: { inserted: 0, updated: 2, deleted: 1 }, sort_by: ['day'] });
    expect(columnsOf(reply).slice(1, 4)).toEqual(['city varchar', 'units varchar', 'price decimal(5,2)']);
    expect(await agent.stored()).toEqual([
      [3, 'Oslo', '3', null, '2024-01-04', 12, true],
      [1, 'Oslo', '3', '210.00', '2024-01-05', 12, true],
    ]);
    expect((await agent.inspect()).versions).toMatchObject([
      { action: 'create from inline rows', note: null, changed: { inserted: 3, updated: 0, deleted: 0 } },
      { action: expect.stringContaining('price = price * qty * 10'), note: 'Tidy up', changed: reply.changed },
    ]);
    const undone = await agent.call('restore_dataset', { name: 't' });
    expect(undone).toMatchObject({ changed: { inserted: 1, updated: 2, deleted: 0 }, sort_by: [] });
    expect(await agent.stored()).toEqual(before);
  });

  test('evaluates each expression once for each row, also among rows that are alike', async () => {
    const agent = await withTable(server, `k,v\n${'1,0\n'.repeat(200)}`, {});
    const { changed } = await agent.edit({
      set: { v: 1 },
      where: 'random() < 0.5',
      add_columns: { u: 'uuid()', n: 'row_number() OVER ()' },
    });
    expect(changed.updated).toBeGreaterThan(40);
    expect(changed.updated).toBeLessThan(160);
    expect(await agent.rows('SELECT sum(v), count(DISTINCT u), count(DISTINCT n) FROM t')).toEqual([
      [changed.updated, 200, 200],
    ]);
  });

  test('reads other datasets, and finds rows by nulls and nested values', async () => {
    const agent = await server.agent();
    await agent.remember('t', [
      { p: { x: 1 }, a: null, v: null },
      { p: { x: 2 }, a: null, v: null },
      { p: null, a: 'a', v: null },
    ]);
    await agent.remember('lookup', [{ x: 2, v: 7.5 }]);
    const set = { v: 'CASE WHEN t.p.x IN (SELECT x FROM lookup) THEN (SELECT max(v) FROM lookup) END' };
    const reply = await agent.call('update_dataset', { name: 't', set, where: 'a IS NULL', expect_rows: 2 });
    expect(reply).toMatchObject({ stale: false, lineage: { parents: ['lookup'] } });
    expect((await agent.call('recall_dataset', { name: 't' })).rows.map((row) => row[2])).toEqual([null, 7.5, null]);
    await agent.remember('lookup', [{ x: 1, v: 1 }], { mode: 'append' });
    expect(await agent.call('inspect_dataset', { name: 't' })).toMatchObject({ stale: false, steps: [] });
  });

  test('reads text as an import does when it gives a column a type', async () => {
    const text = { day: 'varchar', amount: 'varchar' };
    const agent = await withTable(server, 'day;amount\n01/02/2024;1.234,50\n03/04/2024;N/A', text);
    const types = { day: 'date', amount: 'decimal(10,2)' };
    expect((await agent.refusal({ types })).hint).toContain('date_order');
    await agent.edit({ types, options: { date_order: 'dmy' } });
    expect(await agent.stored()).toEqual([
      ['2024-02-01', '1234.50'],
      ['2024-04-03', null],
    ]);
  });

  test('takes odd names, also in a scratch dataset', async () => {
    const agent = await server.agent();
    const { name } = await agent.remember(
      't',
      [{ current_user: 'a', constructor: 0, t: 1, 'new value 0': 2, 'A "b".c': 3 }],
      {
        target: 'scratch',
      },
    );
    const set = { 'a "B".c': 'constructor + t.t + "new value 0" + "A ""b"".c"' };
    await agent.call('update_dataset', { name, set, where: `t."current_user" = 'a'` });
    expect((await agent.call('recall_dataset', { name })).rows).toEqual([['a', 0, 1, 2, 6]]);
  });

  test('makes no version where nothing changes', async () => {
    const agent = await withTable(server);
    const reply = await agent.edit({ set: { qty: 1 }, where: 'price = NULL', types: { id: 'integer' } });
    expect(reply).toMatchObject({
      version: 1,
      changed: { updated: 0 },
      warnings: [expect.stringContaining('IS NULL')],
    });
  });

  test('refuses bad input by its cause, and writes nothing', async () => {
    const agent = await withTable(server);
    const where = 'id = 1';
    for (const [args, code, said] of [
      [{ set: { citty: "'x'" }, where }, 'invalid_argument', /"citty".*Did you mean "city"/],
      [{ set: { qty: 1 } }, 'invalid_argument', /set needs where/],
      [{ where }, 'invalid_argument', /where needs set/],
      [{ set: { qty: 1, QTY: 2 }, where }, 'invalid_argument', /twice/],
      [{ set: { qty: [1] }, where }, 'invalid_argument', /set.qty/],
      [{ set: { qty: 2.5 }, where }, 'bad_data', /"qty": "2.5" does not fit integer/],
      [{ set: { qty: "'007'" }, where }, 'bad_data', /"007"/],
      [{ set: { price: 'price / 8' }, where: 'id = 1 AND nope' }, 'sql_error', /nope/],
      [{ set: { price: 1.005 }, where }, 'bad_data', /1.005/],
      [{ set: { city: 'Oslo' }, where }, 'sql_error', /single quotes/],
      [{ add_columns: { since: '2024-01-05' } }, 'invalid_argument', /single quotes/],
      [{ add_columns: { zip: '00501' } }, 'invalid_argument', /single quotes/],
      [{ set: { city: '2024-01-05' }, where }, 'invalid_argument', /no quotes/],
      [{ set: { city: "'a') AS a, ('b'" }, where }, 'sql_refused', /brackets/],
      [{ set: { city: "'a" }, where: "b'" }, 'sql_refused', /quotes/],
      [{ set: { city: 'current_user' }, where }, 'sql_refused', /current_user/],
      [{ set: { qty: 1 }, where: "city = 'Olso'", expect_rows: 1 }, 'conflict', /matches 2 row/],
      [{ delete_where: 'id = 9', expect_rows: 1 }, 'conflict', /matches 0 row/],
      [{ add_columns: { ID: 1 } }, 'invalid_argument', /two columns named "ID"/],
      [{ add_columns: { ' ': 1 } }, 'invalid_argument', /cannot be the name/],
      [{ add_columns: { n: 'unnest([1, 2])' } }, 'sql_error', /one value/],
      [{ types: { price: 'integer' } }, 'bad_data', /Row 1, column "price": "10.50"/],
      [{ types: { city: 'date' } }, 'bad_data', /Row 1, column "city": "Olso"/],
      [{ set: { city: "'+14155550123'" }, where: 'true', types: { city: 'bigint' } }, 'bad_data', /phone number/],
      [{ set: { city: "'00501'" }, where: 'true', types: { city: 'integer' } }, 'bad_data', /"00501".*leading zeros/],
      [{ add_columns: JSON.parse('{"__proto__": 1, "x": 1}') }, 'invalid_argument', /__proto__/],
      [{ rename_columns: { qty: 'price' } }, 'invalid_argument', /two columns/],
      [
        { set: { qty: 9 }, where, drop_columns: ['id', 'city', 'qty', 'price', 'day'] },
        'invalid_argument',
        /last column/,
      ],
      [{ sort_by: ['dya'], tags: ['x'] }, 'invalid_argument', /sort_by names "dya"/],
    ]) {
      const { code: given, message, hint } = await agent.refusal(args);
      expect([given, `${message} ${hint}`], JSON.stringify(args)).toEqual([code, expect.stringMatching(said)]);
    }
    expect(await agent.inspect()).toMatchObject({ version: 1, tags: [] });
  });
});

describe('a renamed or dropped column', () => {
  test('keeps its description, and takes rows under its old header', async () => {
    const agent = await withTable(server, 'id,zip,amt\n1,0150,5', { zip: 'varchar' });
    const described = ({ schema }) => schema.map(({ name, description }) => `${name}: ${description}`).slice(1);
    const { size_bytes } = await agent.edit({ column_descriptions: { zip: 'Post', amt: 'Money' } });
    const renamed = await agent.edit({ rename_columns: { zip: 'code', amt: 'amount' } });
    expect([renamed.size_bytes, described(renamed)]).toEqual([size_bytes, ['code: Post', 'amount: Money']]);
    await agent.edit({ rename_columns: { id: 'number' }, types: { amount: 'varchar' } });
    await agent.append('ID,zip,amt\n2,5003,1.50');
    await agent.append('id,amt\n1,x', { mode: 'upsert', key: ['id'] });
    expect(await agent.stored()).toEqual([
      [1, '0150', 'x'],
      [2, '5003', '1.50'],
    ]);
    expect(described(await agent.call('restore_dataset', { name: 't', version: 1 }))).toEqual([
      'zip: Post',
      'amt: Money',
    ]);
  });

  test('can swap names with another, and leaves nothing to a new column of its name', async () => {
    const agent = await withTable(server, 'a,b,c\n1,2,3', {});
    await agent.edit({ rename_columns: { a: 'b', b: 'a' }, column_descriptions: { c: 'Old' } });
    await agent.edit({ drop_columns: ['c'] });
    const { schema } = await agent.append('a,b,c\n20,10,30');
    expect(schema.at(-1)).toMatchObject({ name: 'c', description: null });
    expect(await agent.rows('SELECT a, b, c FROM t ORDER BY a')).toEqual([
      [2, 1, null],
      [20, 10, 30],
    ]);
  });

  test('is gone from every export and stream', async () => {
    const agent = await withTable(server, 'old,hidden\n1,secret', {});
    await agent.edit({ rename_columns: { old: 'x' }, drop_columns: ['hidden'] });
    const { stream_url: url } = await agent.call('stream_dataset', { name: 't' });
    const files = [Buffer.from(await (await fetch(url)).arrayBuffer())];
    for (const fmt of ['parquet', 'arrow', 'csv']) files.push((await agent.download({ name: 't', fmt })).bytes);
    for (const bytes of files) expect(bytes.toString('latin1')).not.toMatch(/old|hidden|secret/);
    expect(
      tableFromIPC(files[0])
        .toArray()
        .map(({ x }) => Number(x)),
    ).toEqual([1]);
  });

  test('names just the derived datasets that it breaks, at any distance', async () => {
    const agent = await withTable(server);
    const derive = (name, sql) => agent.call('derive_dataset', { new_name: name, sql });
    await derive('whole', 'SELECT * FROM t');
    await derive('far', 'SELECT sum(qty) AS n FROM whole');
    await derive('edited', 'SELECT * FROM t');
    await agent.call('update_dataset', { name: 'edited', set: { qty: 0 }, where: 'true' });
    const { warnings } = await agent.edit({ rename_columns: { qty: 'units' } });
    expect(warnings).toEqual([expect.stringContaining('This breaks a refresh of "edited", "far".')]);
  });
});

test('sort_by orders stored rows and those of each later write, and follows a rename', async () => {
  const agent = await server.agent();
  const stored = async () => (await agent.call('recall_dataset', { name: 't' })).rows.flat();
  await agent.remember('t', [{ x: 2 }, { x: null }, { x: 1 }], { sort_by: ['X'] });
  await agent.call('update_dataset', { name: 't', rename_columns: { x: 'y' } });
  await agent.remember('t', [{ y: 9 }, { y: 0 }], { mode: 'append' });
  await agent.remember('t', [{ y: 8 }, { y: 7 }], { mode: 'upsert', key: ['y'] });
  expect(await stored()).toEqual([1, 2, null, 0, 9, 7, 8]);
  await agent.call('derive_dataset', { new_name: 't', sql: 'SELECT y FROM t WHERE y > 0', mode: 'replace' });
  expect(await stored()).toEqual([1, 2, 7, 8, 9]);
  expect(await agent.remember('t', [{ y: 5 }], { mode: 'append', sort_by: ['y desc'] })).toMatchObject({
    sort_by: ['y desc'],
  });
  expect(await stored()).toEqual([9, 8, 7, 5, 2, 1]);
});

test('the refusal of a statement that writes shows a call that does the same', async () => {
  const agent = await withTable(server, 'id,v\n1,a\n2,b', {});
  await agent.remember('s', [
    { id: 3, w: 'merged' },
    { id: 5, w: 'new' },
  ]);
  for (const sql of [
    "update t set v = CASE WHEN id IN (1, 9) THEN 'it''s' END WHERE v IS DISTINCT FROM 'b';",
    "INSERT INTO t VALUES (3, 'c')",
    "INSERT INTO t (v, id) VALUES ('d', 4)",
    'DELETE FROM t WHERE id = 2',
    'MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.w WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.w)',
    'ALTER TABLE t ADD COLUMN "N" decimal(3,1) DEFAULT 1',
    'ALTER TABLE t ADD a int, ADD b date',
    'ALTER TABLE t DROP COLUMN a, DROP COLUMN b',
    'ALTER TABLE t ALTER COLUMN id SET DATA TYPE varchar',
    'ALTER TABLE t RENAME COLUMN v TO Word',
  ]) {
    const { code, hint } = await agent.failure('query_memory', { sql });
    const [, tool, args] = /does the same: (\w+) (.*)$/.exec(hint) ?? [];
    expect(code, sql).toBe('sql_refused');
    await agent.call(tool, JSON.parse(args));
  }
  expect(await agent.call('query_memory', { sql: 'SELECT * FROM t ORDER BY id' })).toMatchObject({
    columns: ['id', 'Word', 'N'],
    rows: [
      ['1', "it's", '1.0'],
      ['3', 'merged', '1.0'],
      ['4', 'd', '1.0'],
      ['5', 'new', '1.0'],
    ],
  });
  for (const sql of [
    'UPDATE t SET id = 1 FROM s',
    'UPDATE t SET id = DEFAULT',
    'DELETE FROM t WHERE id > 1 LIMIT 1',
    'ALTER TABLE t ADD COLUMN ok boolean DEFAULT false NOT NULL',
    'ALTER TABLE t ADD PRIMARY KEY (id)',
    'ALTER TABLE t DROP COLUMN a, ADD COLUMN a int',
    'INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE id = 2',
    'MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE',
    'MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.w WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.k, s.w)',
    'MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 9 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)',
  ]) {
    expect((await agent.failure('query_memory', { sql })).hint, sql).not.toContain('does the same');
  }
});
