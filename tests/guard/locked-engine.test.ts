import { copyFile, readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { quoteText } from '../../src/common/sql.ts';
import { openWorkspace, temporaryFolder } from '../support/workspace.ts';

const ORDERS = new URL('../fixtures/sql/fixture/orders.parquet', import.meta.url);

let workspace: Awaited<ReturnType<typeof openWorkspace>>;
let other: string;

beforeAll(async () => {
  workspace = await openWorkspace();
  other = await temporaryFolder();
  const own = join(workspace.directory, 'orders.parquet');
  await copyFile(ORDERS, own);
  await copyFile(ORDERS, join(other, 'secrets.parquet'));
  await workspace.session.run(`CREATE VIEW orders AS FROM read_parquet(${quoteText(own)}, hive_partitioning = false)`);
});

afterAll(async () => {
  await workspace.close();
  await rm(other, { recursive: true });
});

test.each([
  "FROM read_parquet('OTHER/secrets.parquet')",
  "FROM 'OTHER/secrets.parquet'",
  "FROM read_blob('OWN/../SIBLING/secrets.parquet')",
  "FROM glob('OTHER/*')",
  "COPY orders TO 'OTHER/copy.csv'",
  "ATTACH 'OTHER/new.duckdb'",
])('without the guard, the engine refuses %s', async (template) => {
  const paths = { OTHER: other, OWN: workspace.directory, SIBLING: basename(other) };
  const sql = template.replace(/OTHER|OWN|SIBLING/g, (key) => paths[key]);
  await expect(workspace.session.run(sql)).rejects.toThrow('Permission Error');
  expect(await readdir(other)).toEqual(['secrets.parquet']);
});

test.each(['SET enable_external_access = true', 'SET lock_configuration = false', 'RESET allowed_directories'])(
  'the lock holds against %s',
  async (sql) => {
    await expect(workspace.session.run(sql)).rejects.toThrow('locked');
  },
);

test.each(['filename', 'orders.filename', 'file_row_number', 'file_index', 'rowid'])(
  'a view hides the virtual column %s',
  async (column) => {
    expect(await workspace.session.rows('SELECT min(order_id) FROM orders')).toEqual([[101n]]);
    await expect(workspace.session.rows(`SELECT ${column} FROM orders`)).rejects.toThrow('Binder Error');
  },
);
