import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runCommand, useCistern } from '../support/server.ts';

const schema = `ref_${randomBytes(4).toString('hex')}`;
const server = useCistern({ CISTERN_REFERENCE_SCHEMAS: `${schema}, ${schema}_lone, t_*, q*` });

async function load(name, text, ...flags) {
  const file = join(server.dataDir, `${name}.csv`);
  await writeFile(file, text);
  return runCommand(server.env, ['reference', 'load', name, file, '--json', ...flags]);
}

beforeAll(async () => {
  const loaded = await load(`${schema}.prices`, 'sku,Price,zip\nA,1.50,1234\nB,20.25,5678\n', '--type', 'zip=varchar');
  expect(JSON.parse(loaded.stdout)).toMatchObject({ row_count: 2, visible: true });
});

test('every tenant discovers and joins a reference table, which is a parent in lineage', async () => {
  const [agent, other] = [await server.agent(), await server.agent()];
  const { schemas } = await other.call('discover_reference_data', { search: 'prices' });
  expect(schemas).toEqual([
    {
      schema,
      tables: [
        {
          name: 'prices',
          columns: [
            { name: 'sku', type: 'varchar' },
            { name: 'Price', type: expect.stringMatching(/^decimal\(\d+,2\)$/) },
            { name: 'zip', type: 'varchar' },
          ],
        },
      ],
    },
  ]);
  await agent.remember('prices', [{ sku: 'B', units: 2 }]);
  const sql = `SELECT o.sku, o.units * p.price AS total FROM prices o JOIN ${schema.toUpperCase()}.Prices p ON p.sku = o.sku`;
  expect(await agent.rows(sql)).toEqual([['B', '40.50']]);
  const derived = await agent.call('derive_dataset', { new_name: 'totals', sql });
  expect(derived).toMatchObject({ stale: false, lineage: { parents: ['prices', `${schema}.prices`] } });
});

test('no refresh is advised once a reference table has lost a column that the SQL needs', async () => {
  const [agent, table] = [await server.agent(), `${schema}_lone.rates`];
  const obstacle = async () => (await agent.call('inspect_dataset', { name: 'rated' })).cannot_refresh;
  await load(table, 'k,rate\n1,2\n');
  await agent.remember('own', [{ k: 1 }]);
  await agent.call('derive_dataset', { new_name: 'rated', sql: `SELECT rate FROM own JOIN ${table} USING (k)` });
  await agent.remember('own', [{ k: 2 }], { mode: 'append' });
  expect(await obstacle()).toBeNull();
  await load(table, 'k,other\n1,2\n', '--replace');
  expect(await obstacle()).toContain(`no longer fits the columns of "${table}"`);
  await runCommand(server.env, ['reference', 'drop', table]);
});

test('a slip names the nearest table, and a table has no versions', async () => {
  const agent = await server.agent();
  expect(await agent.failure('query_memory', { sql: `SELECT * FROM ${schema}.price` })).toMatchObject({
    code: 'not_found',
    hint: expect.stringContaining(`"${schema}.prices"`),
  });
  expect((await agent.failure('query_memory', { sql: `SELECT * FROM ${schema}."prices@1"` })).code).toBe('sql_error');
});

test("neither an unlisted schema nor a tenant's namespace is visible, whatever the patterns say", async () => {
  const [agent, owner] = [await server.agent(), await server.agent()];
  const hidden = await load(`${schema}_hidden.pay`, 'a\n1\n');
  expect(JSON.parse(hidden.stdout)).toMatchObject({ visible: false, warnings: [expect.stringContaining('No tenant')] });
  const { table_ident: ident } = await owner.remember('secret', [{ a: 1 }]);
  for (const name of [`${schema}_hidden.pay`, ident]) {
    expect((await agent.failure('query_memory', { sql: `SELECT * FROM ${name}` })).code).toBe('sql_refused');
  }
  expect((await agent.call('discover_reference_data')).schemas.map((found) => found.schema)).toEqual([schema]);
  expect((await load(ident, 'a\n1\n', '--replace')).stderr).toContain('is reserved');
});

test('a table is replaced only when asked, and can be dropped', async () => {
  const agent = await server.agent();
  const name = `${schema}.rates`;
  await load(name, 'a\n1\n');
  expect(await agent.rows(`SELECT * FROM ${name}`)).toEqual([[1]]);
  expect(await load(name, 'a\n2\n')).toMatchObject({ status: 1, stderr: expect.stringContaining('--replace') });
  await load(name, 'day;b\n01/03/2025;x\n', '--replace', '--option', 'date_order=dmy');
  expect(await agent.rows(`SELECT * FROM ${name}`)).toEqual([['2025-03-01', 'x']]);
  const { tables } = JSON.parse((await runCommand(server.env, ['reference', 'ls', '--json'])).stdout);
  expect(tables).toContainEqual({ name, row_count: 1, visible: true, warnings: [] });
  expect((await runCommand(server.env, ['reference', 'drop', name])).status).toBe(0);
  expect((await agent.failure('query_memory', { sql: `SELECT * FROM ${name}` })).code).toBe('not_found');
});

test('a dropped table is missing, not forbidden, also when it was the last of its schema', async () => {
  const [agent, name] = [await server.agent(), `${schema}_lone.rates`];
  await load(name, 'a\n1\n');
  await agent.call('derive_dataset', { new_name: 'copy', sql: `SELECT * FROM ${name}` });
  await runCommand(server.env, ['reference', 'drop', name]);
  const missing = {
    code: 'not_found',
    message: expect.stringContaining(`reference table "${name}"`),
    hint: expect.stringContaining('discover_reference_data'),
  };
  expect(await agent.failure('query_memory', { sql: `SELECT * FROM ${name}` })).toMatchObject(missing);
  expect(await agent.failure('refresh_dataset', { name: 'copy', force: true })).toMatchObject(missing);
});
