import { randomUUID } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reading, typesOf, useFolder, writeFiles } from '../support/connections.ts';
import { runCommand, useCistern } from '../support/server.ts';

const root = useFolder();
const server = useCistern({ CISTERN_CONNECT: `files=${root}` });

async function connected(files, args = {}) {
  const [name, agent] = [randomUUID(), await server.agent()];
  const folder = join(root, name);
  writeFiles(folder, files);
  return {
    agent,
    name,
    folder,
    first: await agent.call('remember_dataset', reading('files', name, args)),
    write: (more) => writeFiles(folder, more),
    remove: (file) => rmSync(join(folder, file), { force: true }),
    refresh: (more = {}) => agent.call('refresh_dataset', { name: 't', ...more }),
    rows: () => agent.rows('FROM t'),
  };
}

const MONTHS = { '1.csv': 'id,price\n1,10\n2,20\n', '3.csv': 'id,price\n5,50\n' };

test('only new and changed files are read, and those that are gone take their rows along', async () => {
  const { write, remove, refresh, rows } = await connected(MONTHS);
  write({ '2.csv': 'id,price,note\n3,30,new\n' });
  const added = await refresh();
  expect(added).toMatchObject({ version: 2, refreshed: ['t'], changed: { inserted: 1, updated: 0, deleted: 0 } });
  expect(added.warnings.join()).toMatch(/New files: "[^"]*2.csv"\./);
  expect((await rows()).map(([id]) => id)).toEqual([1, 2, 3, 5]);

  write({ '3.csv': 'id,price\n5,51\n' });
  remove('2.csv');
  expect((await refresh()).changed).toEqual({ inserted: 1, updated: 0, deleted: 2 });
  expect(await rows()).toEqual([
    [1, 10],
    [2, 20],
    [5, 51],
  ]);
});

test.each([
  ['nothing', {}, {}],
  ['a file saved again', MONTHS, {}],
  ['other bytes for the same rows', { '3.csv': 'id;price\r\n5;50\r\n' }, {}],
  ['a forced read', {}, { force: true }],
])('%s makes no version, but is a later read', async (_, files, args) => {
  const { first, write, refresh, rows } = await connected(MONTHS);
  write(files);
  const again = await refresh(args);
  expect(again).toMatchObject({ version: 1, refreshed: [], last_refresh: { outcome: 'unchanged' } });
  expect(again.read_at > first.read_at).toBe(true);
  write({ '1.csv': 'id,price\n1,11\n' });
  await refresh();
  expect((await rows()).flat()).toEqual([1, 11, 5, 50]);
});

test('after any changes, a refresh gives what a first read does', async () => {
  const file = fc.array(fc.constantFrom('1', '22', '3.5', '007', ''), { minLength: 1, maxLength: 3 });
  const change = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.option(file, { freq: 3 }));
  const changes = fc.sample(fc.array(change, { minLength: 1, maxLength: 3 }), { seed: 7, numRuns: 10 });
  const { agent, name, write, remove, refresh } = await connected(
    { '0.csv': 'k,v\nz,0\n' },
    { file_column: 'f', types: { v: 'varchar' } },
  );
  for (const round of changes) {
    for (const [number, values] of round) {
      if (values) write({ [`${number}.csv`]: `k,v\n${values.map((value, at) => `k${at},${value}\n`).join('')}` });
      else remove(`${number}.csv`);
    }
    await refresh();
    await agent.call('remember_dataset', {
      ...reading('files', name, { file_column: 'f', types: { v: 'varchar' }, mode: 'replace' }),
      name: 'anew',
    });
    expect(await agent.rows('FROM t')).toEqual(await agent.rows('FROM anew'));
  }
});

test('a column follows what its files need now', async () => {
  const { first, write, refresh, rows } = await connected({
    '1.csv': 'zip,n\n12345,1\n54321,oops\n',
    '2.csv': 'zip,n\n11111,3\n',
  });
  expect(typesOf(first)).toEqual({ zip: 'bigint', n: 'varchar' });
  write({ '1.csv': 'zip,n\n12345,1\n' });
  expect(typesOf(await refresh())).toEqual({ zip: 'bigint', n: 'bigint' });
  write({ '3.csv': 'zip,n\n00501,0.5\n' });
  await refresh();
  expect((await rows()).flat()).toEqual(['12345', '1.0', '11111', '3.0', '00501', '0.5']);
});

test('edits are made once on each refresh, also after the versions before them are gone', async () => {
  const { agent, write, refresh, rows } = await connected(MONTHS, { sort_by: ['id desc'] });
  await agent.call('update_dataset', {
    name: 't',
    set: { price: 'price * 2' },
    where: 'id = 1',
    rename_columns: { price: 'cost' },
  });
  await agent.call('update_dataset', { name: 't', delete_where: 'id = 2' });
  expect((await runCommand({ ...server.env, CISTERN_RETENTION_DAYS: '0' }, ['gc'])).status).toBe(0);
  for (const id of [6, 7]) {
    write({ [`${id}.csv`]: `id,price\n${id},1\n` });
    expect((await refresh()).warnings[0]).toContain('New files');
  }
  expect((await rows()).flat()).toEqual([7, 1, 6, 1, 5, 50, 1, 20]);
  expect(await refresh({ skip_steps: [2] })).toMatchObject({
    row_count: 4,
    schema: [{ name: 'id' }, { name: 'price' }],
  });
  expect((await rows()).at(-1)).toEqual([1, 10]);
});

test('an undone refresh is read again, and an erased past takes the rows that steps removed', async () => {
  const { agent, first, write, refresh, rows } = await connected(MONTHS);
  write({ '4.csv': 'id,price\n6,1\n' });
  await refresh();
  expect(await agent.call('restore_dataset', { name: 't' })).toMatchObject({ row_count: 3, read_at: first.read_at });
  expect((await refresh()).row_count).toBe(4);
  await agent.call('forget_dataset', { name: 't', purge: true, keep_current: true });
  expect((await refresh()).refreshed).toEqual([]);

  await agent.call('update_dataset', { name: 't', delete_where: 'id > 1', refresh_minutes: 5 });
  await agent.call('forget_dataset', { name: 't', purge: true, keep_current: true });
  expect((await agent.failure('refresh_dataset', { name: 't', force: true })).code).toBe('conflict');
  expect(await agent.call('inspect_dataset', { name: 't' })).not.toHaveProperty('refresh_minutes');
  expect(await rows()).toEqual([[1, 10]]);
});

test('derived datasets turn stale, and refreshing one reads its connections', async () => {
  const { agent, write, refresh } = await connected(MONTHS);
  await agent.call('derive_dataset', { new_name: 'mid', sql: 'FROM t' });
  await agent.call('derive_dataset', { new_name: 'total', sql: 'SELECT sum(price) AS s FROM mid' });
  expect((await refresh({ name: 'total' })).refreshed).toEqual([]);
  write({ '4.csv': 'id,price\n6,1\n' });
  expect((await refresh({ name: 'total' })).refreshed).toEqual(['t', 'mid', 'total']);
  expect(await agent.rows('FROM total')).toEqual([[81]]);
  write({ '5.csv': 'id,price\n7,1\n' });
  await refresh();
  expect((await agent.call('inspect_dataset', { name: 'total' })).stale).toBe(true);
});

test('a failing source leaves the last good version, and replies say how old it is', async () => {
  const { agent, folder, first, refresh } = await connected(MONTHS);
  await agent.call('derive_dataset', { new_name: 'total', sql: 'SELECT sum(price) AS s FROM t' });
  renameSync(folder, `${folder}-away`);
  const age = expect.stringContaining(`were read at ${first.read_at}`);
  expect(await agent.failure('refresh_dataset', { name: 'total' })).toMatchObject({ code: 'not_found', message: age });
  expect(await agent.call('inspect_dataset', { name: 't' })).toMatchObject({
    version: 1,
    last_refresh: { outcome: 'failed', error: { code: 'not_found' } },
    warnings: [age],
  });
  for (const sql of ['FROM t', 'FROM total'])
    expect((await agent.call('query_memory', { sql })).warnings).toEqual([age]);
  renameSync(`${folder}-away`, folder);
  await refresh();
  expect((await agent.call('query_memory', { sql: 'FROM total' })).warnings).toEqual([]);
});

test('a renamed header is settled in the refresh, for good, and keeps the edits', async () => {
  const { agent, write, refresh, rows } = await connected(MONTHS);
  await agent.call('update_dataset', { name: 't', delete_where: 'id < 5' });
  write({ '4.csv': 'id,Price EUR\n6,1\n' });
  expect((await agent.failure('refresh_dataset', { name: 't' })).hint).toContain('refresh_dataset takes options');
  await refresh({ options: { rename: { 'Price EUR': 'price' } } });
  write({ '5.csv': 'id,Price EUR\n7,2\n' });
  await refresh();
  expect((await rows()).flat()).toEqual([5, 50, 6, 1, 7, 2]);
});

test('other rows end the connection, with a warning, until that is undone', async () => {
  const { agent, refresh } = await connected(MONTHS);
  expect((await agent.remember('t', [{ id: 9 }], { mode: 'append' })).warnings.join()).toContain('cannot be rebuilt');
  expect((await agent.failure('refresh_dataset', { name: 't', force: true })).code).toBe('conflict');
  await agent.call('restore_dataset', { name: 't' });
  expect((await refresh()).row_count).toBe(3);
});

test('a refresh that fails further down keeps what it has read', async () => {
  const { agent, write, refresh, rows } = await connected(MONTHS);
  await agent.call('update_dataset', { name: 't', set: { price: 0 }, where: 'true' });
  await agent.call('derive_dataset', { new_name: 'child', sql: "SELECT if(id > 5, error('no'), id) AS id FROM t" });
  write({ '4.csv': 'id,price\n6,1\n' });
  expect((await agent.failure('refresh_dataset', { name: 'child' })).message).toContain('rebuilt before it: "t"');
  write({ '5.csv': 'id,price\n7,1\n' });
  await refresh();
  expect((await rows()).flat()).toEqual([1, 0, 2, 0, 5, 0, 6, 0, 7, 0]);
});

test('files that leave their spelling open are read again when the others change their mind', async () => {
  const { write, remove, refresh, rows } = await connected({
    'a.csv': 'd,v\n13/01/2026,1\n',
    'b.csv': 'd,v\n02/03/2026,1.234\n',
  });
  write({ 'c.csv': 'd,v\n04/25/2026,"2,5"\n' });
  remove('a.csv');
  await refresh();
  expect((await rows()).flat()).toEqual(['2026-02-03', '1234.0', '2026-04-25', '2.5']);
});

test('a message in place of the table is no new version, unless that is forced', async () => {
  const { agent, write, refresh } = await connected({ 'a.csv': 'a,b\n1,3\n' });
  write({ 'a.csv': '{"error": "token expired"}' });
  expect((await agent.failure('refresh_dataset', { name: 't' })).message).toContain('none of its earlier columns');
  expect((await refresh({ force: true })).version).toBe(2);
});

test("a share's reader learns that a source could not be refreshed, but not which or why", async () => {
  const { agent, write, refresh } = await connected(MONTHS);
  const reader = await server.agent();
  await agent.call('derive_dataset', { new_name: 'derived', sql: 'FROM t' });
  await agent.remember('apart', [{ n: 1 }]);
  const names = ['t', 'derived', 'apart'];
  for (const name of names) {
    const { share_id } = await agent.call('share_dataset', { name, with: reader.tenant });
    await reader.call('remember_dataset', { name: `their_${name}`, source: { kind: 'share', share_id } });
  }
  const sql = `FROM ${names.map((name) => `their_${name}`)} SELECT count(*)`;
  write({ '4.csv': 'id,price\n6,dear\n' });
  await expect(refresh()).rejects.toThrow('dear');
  expect((await reader.call('query_memory', { sql })).warnings.toSorted()).toEqual(
    ['derived', 't'].map(
      (name) => `"their_${name}" is shared with you, and is out of date at its owner, who alone can refresh it.`,
    ),
  );
});
