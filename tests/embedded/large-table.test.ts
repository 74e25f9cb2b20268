import { readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();
const ROWS = 900_000;
const rowsFrom = (first, last, note) =>
  `SELECT i AS id, md5(i::VARCHAR) AS hash, '${note}' AS note FROM range(${first}, ${last}) AS t(i)`;

const held = {};
const dataFiles = async () =>
  (await readdir(join(server.dataDir, 'store'), { recursive: true })).filter((path) => /data.\w+\.parquet$/.test(path));

/** Runs a write on the table as it first was, and gives the number of files that it wrote. */
async function filesWritten(write) {
  await held.agent.call('restore_dataset', { name: 't', version: 1 });
  const before = await dataFiles();
  await write();
  return (await dataFiles()).length - before.length;
}

const inOrder = async () =>
  held.agent.rows('SELECT count(*), count(*) FILTER (id <= before) FROM (SELECT id, lag(id) OVER () AS before FROM t)');

beforeAll(async () => {
  held.agent = await server.agent();
  await held.agent.call('derive_dataset', { new_name: 't', sql: rowsFrom(0, ROWS, 'old') });
  held.files = await dataFiles();
});

test('it lies in several files, and pages cross them in order', async () => {
  expect(held.files.length).toBeGreaterThan(3);
  for (const offset of [0, 245_758, 245_759, 245_760, ROWS - 2, ROWS]) {
    const { rows, truncated } = await held.agent.call('recall_dataset', { name: 't', offset, limit: 2 });
    expect(rows.map(([id]) => id)).toEqual([offset, offset + 1].filter((id) => id < ROWS));
    expect(truncated).toBe(offset + 2 < ROWS);
  }
});

test('an upsert of one row writes one file again', async () => {
  const upsert = () => held.agent.remember('t', [{ id: 500_000, note: 'new' }], { mode: 'upsert', key: ['id'] });
  expect(await filesWritten(upsert)).toBe(1);
  expect(await held.agent.rows("SELECT id, hash = md5('500000') FROM t WHERE note = 'new'")).toEqual([[500_000, true]]);
  expect(await inOrder()).toEqual([[ROWS, 0]]);
});

test('a set of one row writes one file again, and a rename or a drop none', async () => {
  const edit = (args) => () => held.agent.call('update_dataset', { name: 't', ...args });
  expect(await filesWritten(edit({ rename_columns: { hash: 'digest' }, drop_columns: ['note'] }))).toBe(0);
  expect(await filesWritten(edit({ set: { note: 'left(hash, 3)' }, where: 'id = 500000' }))).toBe(1);
  expect(await held.agent.rows("SELECT id, note = left(md5('500000'), 3) FROM t WHERE note <> 'old'")).toEqual([
    [500_000, true],
  ]);
  expect(await inOrder()).toEqual([[ROWS, 0]]);
});

test('values reach their own rows in every file, also when the engine gives them in another order', async () => {
  await held.agent.call('restore_dataset', { name: 't', version: 1 });
  await held.agent.call('update_dataset', {
    name: 't',
    set: { note: 'count(*) OVER (ORDER BY id DESC)' },
    where: 'id % 1000 = 0',
  });
  const wrong = `id % 1000 = 0 AND note <> ((${ROWS} - id) // 1000)::VARCHAR OR id % 1000 > 0 AND note <> 'old'`;
  expect(await held.agent.rows(`SELECT count(*) FROM t WHERE ${wrong}`)).toEqual([[0]]);
  expect(await inOrder()).toEqual([[ROWS, 0]]);
});

test('a narrow range and a diff open none of the other files', async () => {
  await held.agent.call('restore_dataset', { name: 't', version: 1 });
  await held.agent.call('update_dataset', { name: 't', set: { note: null }, where: 'id = 5' });
  const moveAll = (from, to) =>
    Promise.all(
      held.files.map((path) => join(server.dataDir, 'store', path)).map((path) => rename(path + from, path + to)),
    );
  await moveAll('', '.hidden');
  try {
    expect(await held.agent.rows('SELECT count(note) FROM t WHERE id BETWEEN 3 AND 7')).toEqual([[4]]);
    await held.agent.failure('query_memory', { sql: 'SELECT count(note) FROM t' });
    await held.agent.call('update_dataset', { name: 't', delete_where: 'id = 6' });
    expect((await held.agent.call('diff_dataset', { name: 't' })).rows).toEqual({ added: 0, removed: 1, changed: 0 });
  } finally {
    await moveAll('.hidden', '');
  }
});

test.each([
  ['id = 7', 1],
  ["hash = md5('500000')", 1],
  ['id < 300000 AND note IN (SELECT min(note) FROM t)', 300_000],
])('a deletion where %s writes one file again', async (predicate, count) => {
  expect(await filesWritten(() => held.agent.call('update_dataset', { name: 't', delete_where: predicate }))).toBe(1);
  expect(await held.agent.rows(`SELECT count(*) FROM t WHERE ${predicate}`)).toEqual([[0]]);
  expect(await inOrder()).toEqual([[ROWS - count, 0]]);
});

test('a deletion by chance takes only the rows that it counts', async () => {
  await held.agent.call('restore_dataset', { name: 't', version: 1 });
  const reply = await held.agent.call('update_dataset', { name: 't', delete_where: "note = 'old' AND random() < 0.5" });
  expect(Math.abs(reply.row_count - ROWS / 2)).toBeLessThan(ROWS / 20);
  expect(reply.warnings.join()).toContain(`${ROWS - reply.row_count} row(s) were deleted`);
  expect(await inOrder()).toEqual([[reply.row_count, 0]]);
});

test('an upsert whose own rows fill several files loses none of them', async () => {
  await held.agent.call('restore_dataset', { name: 't', version: 1 });
  const [first, last] = [ROWS - 500_000, ROWS + 500_000];
  await held.agent.call('derive_dataset', { new_name: 'incoming', sql: rowsFrom(first, last, 'new') });
  const source = await held.agent.upload((await held.agent.download({ name: 'incoming' })).bytes);
  const reply = await held.agent.call('remember_dataset', { name: 't', source, mode: 'upsert', key: ['id'] });
  expect(reply.warnings).toContain('500000 row(s) were updated and 500000 added.');
  const sql = 'SELECT note, min(id), max(id), count(*) FILTER (hash = md5(id::VARCHAR)) FROM t GROUP BY 1 ORDER BY 2';
  expect(await held.agent.rows(sql)).toEqual([
    ['old', 0, first - 1, first],
    ['new', first, last - 1, last - first],
  ]);
  expect(await inOrder()).toEqual([[last, 0]]);
});
