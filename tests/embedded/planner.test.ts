import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();

async function appended(first, ...later) {
  const agent = await server.agent();
  await agent.call('derive_dataset', { new_name: 't', sql: first });
  for (const records of later) await agent.remember('t', records, { mode: 'append' });
  const plan = async (sql) => (await agent.rows(sql, { explain: true })).join('\n');
  return { ...agent, plan };
}

test.each([
  ['one file', [], 5000],
  ['files with other columns and widths', [[{ n: 2 ** 40 }], [{ added: 'x' }]], 5002],
])("DuckDB's planner knows the size of %s", async (_, later, rowCount) => {
  const { plan } = await appended('SELECT n::INTEGER AS n FROM range(5000) AS t(n)', ...later);
  expect(await plan('SELECT * FROM t')).toMatch(new RegExp(`Cardinality: ${rowCount}$`));
});

test('a range that no row is in reads no file', async () => {
  const { plan } = await appended('SELECT n FROM range(5000) AS t(n)');
  expect(await plan('SELECT * FROM t WHERE n < 0')).toBe('EMPTY_RESULT');
});

test("an added column is null in earlier rows, also under a name that DuckDB's reader has", async () => {
  const added = { filename: 'f', file_row_number: 7, file_index: 8, duckdb_schema: 9 };
  for (const [name, value] of Object.entries(added)) {
    const { rows } = await appended('SELECT 1 AS n', [{ n: 2, [name]: value }]);
    expect(await rows('SELECT * FROM t ORDER BY n LIMIT 2')).toEqual([
      [1, null],
      [2, value],
    ]);
    expect(await rows(`SELECT n FROM t WHERE ${name} IS NULL`)).toEqual([[1]]);
  }
});

test('a column is not confused with a field of the same name', async () => {
  const { rows } = await appended("SELECT {'n': 1} AS s", [{ s: { n: 2 }, n: 3 }]);
  expect(await rows('SELECT s.n, n FROM t')).toEqual([
    [1, null],
    [2, 3],
  ]);
});
