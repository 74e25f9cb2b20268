import assert from 'node:assert/strict';
import { readdir, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pathList } from '../../dist/src/relations/scan.js';
import { BIG_ROWS } from '../support/inputs.mjs';
import { assertSameRows, sample, sum } from '../support/samples.mjs';

const ROUNDS = { count: 9, warmUp: 2 };

/** Each changes the row with this id. */
const CHANGES = {
  set: (id) => ['update_dataset', { name: 'sales', set: { quantity: 99 }, where: `id = ${id}`, expect_rows: 1 }],
  upsert: (id) => [
    'remember_dataset',
    { name: 'sales', source: { kind: 'inline', records: [{ id, quantity: 99 }] }, mode: 'upsert', key: ['id'] },
  ],
  delete: (id) => ['update_dataset', { name: 'sales', delete_where: `id = ${id}`, expect_rows: 1 }],
};

/** The size of each data file in a server's folder, by its path. */
async function dataFiles(folder) {
  const store = join(folder, 'data', 'store');
  const paths = (await readdir(store, { recursive: true })).filter((path) => /data.\w+\.parquet$/.test(path));
  return new Map(
    await Promise.all(paths.map(async (path) => [join(store, path), (await stat(join(store, path))).size])),
  );
}

async function filesWrittenBy(folder, work) {
  const before = await dataFiles(folder);
  await work();
  return new Map([...(await dataFiles(folder))].filter(([path]) => !before.has(path)));
}

const megabytes = (files) => sum([...files.values()]) / 1e6;

/** Changes a row that no other call has, and rows from all over the table in turn. */
function changer({ call }, rowCount) {
  let turn = 0;
  return async (kind) => {
    turn += 1;
    const { changed } = await call(...CHANGES[kind](Math.floor(((turn * 0.618034) % 1) * rowCount)));
    assert.deepEqual([changed.inserted, changed.updated + changed.deleted], [0, 1]);
  };
}

/** Here "bare" is the whole table: its size, its files, or the time in which Cistern writes it anew. */
export async function edits({ site, inputs, report }) {
  const [big, huge] = [await inputs.table('big'), await inputs.table('huge')];
  await site.withTables({ sales: big }, async (server) => {
    const { call, folder } = server;
    const [change, whole] = [changer(server, BIG_ROWS), megabytes(await dataFiles(folder))];
    const anew = () => call('derive_dataset', { new_name: 'copy', sql: 'SELECT * FROM sales' });
    for (const kind of Object.keys(CHANGES)) {
      const check = () => call('forget_dataset', { name: 'copy', purge: true });
      const times = await sample({ cistern: () => change(kind), bare: anew }, { ...ROUNDS, check });
      report({ work: `One row by ${kind}: time`, ...times, times: 0.2 });
      const written = [];
      while (written.length < ROUNDS.count) written.push(megabytes(await filesWrittenBy(folder, () => change(kind))));
      report({ work: `One row by ${kind}: written`, cistern: written, bare: [whole], times: 0.1, unit: 'MB' });
    }
    await site.withTables({ sales: huge }, async (larger) => {
      const changeLarger = changer(larger, 10 * BIG_ROWS);
      for (const kind of Object.keys(CHANGES)) {
        const times = await sample(
          { cistern: () => changeLarger(kind), bare: () => change(kind) },
          { ...ROUNDS, check() {} },
        );
        report({ work: `One row by ${kind}: ten times the rows`, ...times, times: 2 });
      }
    });
  });
  await site.withTables({ sales: big }, async (server) => {
    const edit = (args) =>
      filesWrittenBy(server.folder, () => server.call('update_dataset', { name: 'sales', ...args }));
    const [all, written] = [
      await dataFiles(server.folder),
      await edit({ rename_columns: { region: 'area' }, drop_columns: ['returned'] }),
    ];
    assert.equal(written.size, 0);
    report({
      work: 'A rename and a drop: written',
      cistern: [written.size],
      bare: [all.size],
      times: 0.01,
      unit: 'files',
    });
    report(await narrowRange(server, [...(await edit({ sort_by: ['sold_at'] })).keys()]));
  });
}

/** The files without a row of the day are hidden while it is asked for, so the answer shows that none of them was opened. */
async function narrowRange({ call, bare }, paths) {
  const needed = [];
  for (let month = 1; month <= 12; month += 1) {
    const day = `2024-${String(month).padStart(2, '0')}-15`;
    const where = `WHERE sold_at BETWEEN '${day}' AND '${day} 23:59:59'`;
    const holding = (await bare.rows(`SELECT DISTINCT filename FROM read_parquet(${pathList(paths)}) ${where}`)).flat();
    const others = paths.filter((path) => !holding.includes(path));
    const sql = `SELECT count(*), sum(quantity) FROM sales ${where}`;
    await Promise.all(others.map((path) => rename(path, `${path}.hidden`)));
    assertSameRows((await call('query_memory', { sql })).rows, await bare.rows(sql));
    await Promise.all(others.map((path) => rename(`${path}.hidden`, path)));
    needed.push(holding.length);
  }
  return { work: 'One day of a sorted year: opened', cistern: needed, bare: [paths.length], times: 0.1, unit: 'files' };
}
