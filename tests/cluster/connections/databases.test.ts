import { describe, expect, test } from 'vitest';
import { freshInstall } from '../../support/backend.ts';
import { listing, reading, typesOf, useFolder } from '../../support/connections.ts';
import { useCistern } from '../../support/server.ts';
import { useDatabase } from './support.ts';

const databases = { postgres: await useDatabase('postgres'), mysql: await useDatabase('mysql') };
const install = await freshInstall('postgres');
const folder = useFolder();
const connections = listing(folder, {
  postgres: { url: databases.postgres.url, tables: ['public.*'] },
  mysql: { url: databases.mysql.url.split('?')[0] },
  registry: { url: install.CISTERN_REGISTRY_URL },
  wrong: { url: databases.mysql.url.replace('secret', 'wrong-word'), tenants: ['wrong'] },
});
const server = useCistern({ ...install, ...connections });
const hasty = useCistern({ ...connections, CISTERN_QUERY_TIMEOUT_SECONDS: '3' });

const DIALECTS = {
  postgres: {
    quote: (name) => `"${name.replaceAll('"', '""')}"`,
    time: 'timestamptz',
    slow: "SELECT n, repeat('x', 100000) AS pad, pg_sleep(CASE WHEN n = 3 THEN 600 ELSE 0 END)::text AS nap FROM generate_series(1, 5) n",
    running: "SELECT pid AS id FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
    kill: (id) => `SELECT pg_terminate_backend(${id})`,
  },
  mysql: {
    quote: (name) => `\`${name.replaceAll('`', '``')}\``,
    time: 'datetime(6)',
    slow: "SELECT id, repeat('x', 100000) AS pad, sleep(if(id = 3, 600, 0)) AS nap FROM people",
    running: "SELECT id FROM information_schema.processlist WHERE state = 'User sleep' AND db = database()",
    kill: (id) => `KILL ${id}`,
  },
};

describe.each(Object.entries(DIALECTS))('%s', async (kind, { quote, time, slow, running, kill }) => {
  const { run } = databases[kind];
  await run(`CREATE TABLE people (id int PRIMARY KEY, name varchar(40), born date, paid decimal(6,2), active boolean, share float(24) DEFAULT 0.1);
    INSERT INTO people (id, name, born, paid, active) VALUES (1, 'O''Hara', '1990-01-31', 1.5, true), (2, '50% é', '2000-02-29', -2, false),
      (3, NULL, NULL, NULL, NULL), (4, 'Bo', '2020-12-01', 100, true);
    CREATE VIEW slow AS ${slow}`);
  const sleepers = () => expect.poll(async () => (await run(running)).length, { timeout: 60_000 });

  test.each([
    ["name = 'O''Hara'", [1]],
    ["name = 'x'' OR 1=1 --' OR name = '\\' OR name = '50% é'", [2]],
    ['id = 1 OR id = 2 AND paid > 0 OR NOT (id <> 4)', [1, 4]],
    ['NOT active AND paid = -2', [2]],
    ["NAME ILIKE 'b_' OR name NOT LIKE '%a%' AND id NOT IN (4)", [2, 4]],
    ["born BETWEEN '2000-02-29' AND DATE '2020-12-01' - INTERVAL '1 month'", [2]],
    ["born < now() - INTERVAL '7 days' AND active = true AND length(name) = 2", [4]],
    ['share = 0.1 AND share IN (0.1) AND id < 2', [1]],
    ['born IS NULL OR paid >= 1e2', [3, 4]],
  ])('where %s', async (where, ids) => {
    const { rows } = await (await server.agent()).call(
      'remember_dataset',
      reading(kind, 'people', { where, columns: ['id'], preview: true }),
    );
    expect(rows.flat()).toEqual(ids);
  });

  test.each([
    'id = (SELECT 1)',
    'id = 1; DROP TABLE people',
    "version() = 'x'",
    'sleep(5) = 0',
    'id = 1) UNION (SELECT 1',
    "id = 'abc'",
    'name = 7',
    "born = '2026-02-30'",
    "id::text = '1'",
    'other.id = 1',
    'id = @@port',
  ])('where %s is refused', async (where) => {
    expect((await (await server.agent()).failure('remember_dataset', reading(kind, 'people', { where }))).code).toBe(
      'invalid_argument',
    );
  });

  test('odd names are only names, and what is not listed does not exist', async () => {
    const [table, column] = ['a"; DROP TABLE people; --`?', 'it\'s `a` "b" ?'];
    await run(`CREATE TABLE ${quote(table)} (${quote(column)} int); INSERT INTO ${quote(table)} VALUES (1)`);
    if (kind === 'postgres') await run('CREATE SCHEMA "public.x"; CREATE TABLE "public.x".pay (n int)');
    const agent = await server.agent();
    const [{ tables }] = (await agent.call('discover_reference_data', { connection: kind, search: 'drop' }))
      .connections;
    expect(tables).toMatchObject([{ columns: [{ name: column }] }]);
    const where = `${DIALECTS.postgres.quote(column)} = 1`;
    expect((await agent.call('remember_dataset', reading(kind, tables[0].name, { where }))).row_count).toBe(1);
    for (const name of [
      '"public.x".pay',
      'pay',
      'pg_catalog.pg_authid',
      'pg_authid',
      'mysql.user',
      'people, mysql.user',
      '(SELECT 1) x',
    ])
      expect((await agent.failure('remember_dataset', reading(kind, name, { mode: 'replace' }))).code).toBe(
        'not_found',
      );
  });

  test('a cursor reads what is new, loses nothing at an equal value, and keeps edits', async () => {
    await run(`CREATE TABLE orders (id int PRIMARY KEY, state varchar(9), qty int, at ${time});
      INSERT INTO orders VALUES (1, 'open', 1, '2026-01-01'), (2, 'open', 2, '2026-01-02 10:00:00.000001'),
        (3, 'open', 3, '9999-01-01'), (4, 'open', 4, '2026-01-01'), (5, 'open', 5, NULL)`);
    const agent = await server.agent();
    const refresh = (args = {}) => agent.call('refresh_dataset', { name: 't', ...args });
    const rows = async () => (await agent.rows('SELECT id, qty FROM t ORDER BY id')).join(' ');
    const first = await agent.call(
      'remember_dataset',
      reading(kind, 'orders', { cursor_column: 'at', key: ['id'], where: "state = 'open'" }),
    );
    expect(first.warnings.join()).toContain('misses deleted rows');
    expect((await refresh()).version).toBe(1);

    await run(`INSERT INTO orders VALUES (6, 'open', 6, '2026-01-02 10:00:00.000001'); UPDATE orders SET qty = 50 WHERE id = 5;
      UPDATE orders SET state = 'done', at = '2026-01-03' WHERE id = 4; DELETE FROM orders WHERE id = 1`);
    expect((await refresh()).changed).toEqual({ inserted: 1, updated: 1, deleted: 1 });
    await agent.call('update_dataset', { name: 't', set: { qty: 'qty * 10' }, where: 'id = 2' });
    await run("INSERT INTO orders VALUES (7, 'open', 7, '2026-01-04')");
    await refresh();
    expect(await rows()).toBe('1,1 2,20 3,3 5,50 6,6 7,7');
    await refresh({ force: true });
    expect(await rows()).toBe('2,20 3,3 5,50 6,6 7,7');

    await run("ALTER TABLE orders ADD COLUMN note varchar(5) DEFAULT 'old'");
    expect(typesOf(await refresh())).toHaveProperty('note');
    expect(await agent.rows('SELECT DISTINCT note FROM t')).toEqual([['old']]);
    await run('ALTER TABLE orders DROP COLUMN qty');
    expect((await agent.failure('refresh_dataset', { name: 't' })).message).toContain('no longer fits');
    expect(await rows()).toBe('2,20 3,3 5,50 6,6 7,7');
  });

  test('without a cursor a refresh sees deletes, and a key must tell rows apart', async () => {
    await run('CREATE TABLE log (n int, k int); INSERT INTO log VALUES (1, 1), (2, 1)');
    const agent = await server.agent();
    expect(
      (await agent.failure('remember_dataset', reading(kind, 'log', { cursor_column: 'n', key: ['k'] }))).message,
    ).toContain('same key');
    await agent.call('remember_dataset', reading(kind, 'LOG'));
    expect((await agent.call('refresh_dataset', { name: 't' })).version).toBe(1);
    await run('DELETE FROM log WHERE n = 1');
    expect(await agent.call('refresh_dataset', { name: 't' })).toMatchObject({ version: 2, row_count: 1 });
  });

  test('a source that dies in mid-read stores nothing', async () => {
    const agent = await server.agent();
    const failing = agent.failure('remember_dataset', reading(kind, 'slow'));
    await sleepers().toBe(1);
    await run(kill((await run(running))[0].id));
    expect(await failing).toMatchObject({ code: 'unavailable', message: expect.stringContaining('broke off') });
    expect((await agent.call('list_memory')).datasets).toEqual([]);
  });

  test('a cancel and a timeout end the statement there', async () => {
    const stop = new AbortController();
    const cancelled = (await server.agent())
      .call('remember_dataset', reading(kind, 'slow'), { signal: stop.signal })
      .catch(() => {});
    await sleepers().toBe(1);
    stop.abort();
    await cancelled;
    await sleepers().toBe(0);
    expect((await (await hasty.agent()).failure('remember_dataset', reading(kind, 'slow'))).code).toBe('timeout');
    await sleepers().toBe(0);
  });
});

describe('a text key that the source spells anew is still one row', async () => {
  await databases.postgres.run(`CREATE EXTENSION citext;
    CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)`);

  test.each([
    ['mysql', 'varchar(9)', 'STRASSE'],
    ['mysql', 'varchar(9)', 'stráße'],
    ['mysql', 'varchar(9) COLLATE utf8mb4_bin', 'strasse '],
    ['postgres', 'citext', 'Strasse'],
    ['postgres', 'text COLLATE loose', 'stráße'],
    ['postgres', 'bpchar', 'strasse '],
  ])('%s: %s as %j', async (kind, type, spelled) => {
    const { run } = databases[kind];
    await run(`DROP TABLE IF EXISTS stock; CREATE TABLE stock (k ${type} PRIMARY KEY, qty int, at int);
      INSERT INTO stock VALUES ('strasse', 1, 1), ('weg', 2, 2), ('none', 0, 1)`);
    const agent = await server.agent();
    await agent.call('remember_dataset', reading(kind, 'stock', { cursor_column: 'at', where: 'qty > 0' }));
    const after = async (sql) => {
      await run(sql);
      const { warnings } = await agent.call('refresh_dataset', { name: 't' });
      return [(await agent.rows('SELECT k, qty FROM t ORDER BY qty')).join(';'), /all of it was read/.test(warnings)];
    };
    expect(await after("INSERT INTO stock VALUES ('pfad', 3, 3)")).toEqual(['strasse,1;weg,2;pfad,3', false]);
    expect(await after(`UPDATE stock SET k = '${spelled}', qty = 4, at = 4 WHERE qty = 1`)).toEqual([
      `weg,2;pfad,3;${spelled},4`,
      true,
    ]);
    expect(await after("UPDATE stock SET k = 'strasse', qty = 0, at = 5 WHERE qty = 4")).toEqual([
      'weg,2;pfad,3',
      true,
    ]);
  });

  test('keys that the source tells apart stay apart', async () => {
    const { run } = databases.mysql;
    await run(
      "CREATE TABLE tags (k varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, at int); INSERT INTO tags VALUES ('a', 1)",
    );
    const agent = await server.agent();
    await agent.call('remember_dataset', reading('mysql', 'tags', { cursor_column: 'at' }));
    await run("INSERT INTO tags VALUES ('A', 2), ('á', 2)");
    expect(await agent.call('refresh_dataset', { name: 't' })).toMatchObject({ row_count: 3, warnings: [] });
  });
});

test("a connection to Cistern's own registry has no tables", async () => {
  const agent = await server.agent();
  expect((await agent.call('discover_reference_data', { connection: 'registry' })).connections[0].tables).toEqual([]);
  expect((await agent.failure('remember_dataset', reading('registry', 'meta'))).code).toBe('not_found');
});

test('a wrong login is said without the login', async () => {
  const failure = await (await server.agent('wrong')).failure('remember_dataset', reading('wrong', 'people'));
  expect(failure.message).toBe(`The database of "wrong" refused the server's login.`);
  expect(server.log()).not.toContain('wrong-word');
});

test('a decimal that turns to NaN makes its column text, in every row', async () => {
  const { run } = databases.postgres;
  await run('CREATE TABLE rates (id int PRIMARY KEY, rate numeric); INSERT INTO rates VALUES (1, 1.5), (2, 2)');
  const agent = await server.agent();
  await agent.call('remember_dataset', reading('postgres', 'rates', { cursor_column: 'id' }));
  for (const [row, expected] of [
    ['3, 0.125', ['1.500', '2.000', '0.125']],
    ["4, 'NaN'", ['1.5', '2', '0.125', 'NaN']],
  ]) {
    await run(`INSERT INTO rates VALUES (${row})`);
    await agent.call('refresh_dataset', { name: 't' });
    expect((await agent.rows('SELECT rate FROM t ORDER BY id')).flat()).toEqual(expected);
  }
});
