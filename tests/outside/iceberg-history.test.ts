import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { writeMeta } from '../../src/registry/meta.ts';
import { condaEnvironment } from '../support/conda.ts';
import { KEEP_ALL, unpackFormat1, withSqlite } from '../support/format-1.ts';
import { checkTableModel, expectTrueHistory, expireAllPast } from '../support/model/table.ts';
import { askPython, usePyiceberg } from '../support/python.ts';
import { startCistern, useCistern } from '../support/server.ts';

beforeAll(() => condaEnvironment('python'), 900_000);
const server = useCistern();
const readIceberg = usePyiceberg();

const historyIn = (dataDir) =>
  askPython('iceberg_history.py', { uri: `sqlite:///${join(dataDir, 'registry.sqlite')}` });

/** To search further: MODEL_SEEDS=1,2,3 */
test.each(process.env.MODEL_SEEDS?.split(',') ?? ['1'])(
  'PyIceberg follows every kind of write: seed %s',
  async (seed) => {
    const [agents, readHistory] = [[await server.agent()], await historyIn(server.dataDir)];
    await checkTableModel({ seed, rounds: 2, agents, readHistory, expire: () => expireAllPast(server) });
  },
);

test('nine appends add up to their rows, and compaction is a replace', async () => {
  const agent = await server.agent();
  let dataset = {};
  for (let batch = 0; batch < 9; batch += 1) {
    dataset = await agent.remember('t', Array(6).fill({ batch }), { mode: 'append' });
  }
  const { snapshots } = await (await historyIn(server.dataDir))(dataset.table_ident);
  expect(snapshots.map(({ operation, summary }) => `${operation} ${summary['added-records']}`)).toEqual([
    ...Array(8).fill('append 6'),
    'replace 48',
    'append 6',
  ]);
});

test('a table of several files, with nested columns that then change', async () => {
  const agent = await server.agent();
  const sql = 'SELECT i AS id, md5(i::VARCHAR) AS hash, {x: i} AS p FROM range(500000) AS t(i)';
  const { table_ident: table } = await agent.call('derive_dataset', { new_name: 't', sql });
  const catalog = { uri: `sqlite:///${join(server.dataDir, 'registry.sqlite')}` };
  const read = async (filter) => (await readIceberg(catalog, [{ table, filter }]))[0];
  expect(await read('id = 499999')).toMatchObject({
    rows: [[499_999, expect.any(String), { x: 499_999 }]],
    filesRead: 1,
  });
  expect((await read('id = 0 or id = 499999')).filesRead).toBe(2);
  await agent.remember('t', [{ id: 0, p: { y: 'new', x: 7 } }], { mode: 'upsert', key: ['id'] });
  expect((await read('id < 2')).rows.map(([, , p]) => p)).toEqual([
    { x: 7, y: 'new' },
    { x: 1, y: null },
  ]);
});

test('the history that format 1 told wrongly is true after an upgrade in place', async () => {
  const root = await unpackFormat1('format-1-history');
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  const dataDir = join(root, 'data');
  await withSqlite(join(dataDir, 'registry.sqlite'), (db) => writeMeta(db, 'store_root', `file://${dataDir}/store/`));
  const upgraded = await startCistern({ ...KEEP_ALL, CISTERN_DATA_DIR: dataDir });
  onTestFinished(() => upgraded.close());
  const { table_ident: table } = await (await upgraded.agent('default')).call('inspect_dataset', { name: 'log' });
  const { snapshots } = await (await historyIn(dataDir))(table);
  expectTrueHistory(snapshots);
  expect(snapshots.map(({ operation }) => operation)).toEqual([...Array(7).fill('append'), 'overwrite', 'append']);
});
