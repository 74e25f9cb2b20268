import { beforeAll, describe, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { deployment, inDialect } from '../support/backend.ts';
import { numbers } from '../support/numbers.ts';
import { readPages } from '../support/pages.ts';
import { useCistern } from '../support/server.ts';
import { usual } from '../support/usual.ts';

const server = useCistern();

const range = (count, first = 1) => Array.from({ length: count }, (_, index) => first + index);
const sorted = (values) => values.toSorted((a, b) => a - b);

describe('on unchanged data, pages hold each row once', () => {
  let agent: Agent;
  beforeAll(async () => {
    agent = await server.agent();
    const sql = `SELECT n AS id, n % 3 AS g, (n * 7919) % 3000 + 1 AS h FROM ${numbers(500_000)}`;
    await agent.call('derive_dataset', { new_name: 't', sql });
  });

  test.each([
    'SELECT id FROM t WHERE id <= 3000 ORDER BY g',
    'SELECT h, count(*) FROM t GROUP BY h',
    'SELECT h, sum(id / 7e0) FROM t GROUP BY h ORDER BY count(*)',
    'SELECT DISTINCT h FROM t',
    'SELECT id FROM t WHERE id <= 3000',
    'SELECT a.id FROM t a JOIN t b ON a.id = b.id WHERE b.id <= 3000',
    'SELECT h FROM t UNION SELECT g + 1 FROM t',
    'SELECT id, random() FROM t WHERE id <= 3000 ORDER BY 2',
  ])('%s', async (sql) => {
    const rows = await readPages((offset) => agent.call('query_memory', { sql, offset, limit: 700 }));
    expect(sorted(rows.map(([value]) => value))).toEqual(range(3000));
  });

  test('with ties, repeated rows and the order kept, past the rows that are kept at first', async () => {
    const sql = 'SELECT g, h FROM t WHERE id <= 27000 ORDER BY g DESC';
    const rows = await readPages((offset) => agent.call('query_memory', { sql, offset, limit: 1000 }));
    const expected = range(27_000).map((n) => [n % 3, ((n * 7919) % 3000) + 1]);
    expect(rows.map(([g]) => g)).toEqual(sorted(expected.map(([g]) => g)).reverse());
    expect(rows.map(String).sort()).toEqual(expected.map(String).sort());
  });

  const deep = [
    'SELECT id, sum(h) FROM t WHERE id <= 120000 GROUP BY id',
    'SELECT id FROM t WHERE id <= 120000 ORDER BY g',
  ];

  test.each(inDialect({ duckdb: deep, trino: usual(deep) }))(
    'in any order of asking, and all at once: %s',
    async (sql) => {
      const offsets = [119_000, 0, 1000, 60_000, 2000, 118_000];
      const ask = (offset) => agent.rows(sql, { offset, limit: 1000 });
      const pages = await Promise.all(offsets.map(ask));
      expect(new Set(pages.flat().map(([id]) => id)).size).toBe(6000);
      expect(await agent.rows(sql, { offset: 500, limit: 1000 })).toEqual([...pages[1], ...pages[2]].slice(500, 1500));
      expect(await agent.call('query_memory', { sql, offset: 120_000 })).toMatchObject({ rows: [], truncated: false });
    },
  );

  test.skipIf(deployment)('after a restart', async () => {
    const sql = 'SELECT id FROM t WHERE id BETWEEN 1 AND 3000 ORDER BY g';
    const rows = await readPages(async (offset) => {
      if (offset === 1000) await server.restart();
      return agent.call('query_memory', { sql, offset, limit: 1000 });
    });
    expect(sorted(rows.flat())).toEqual(range(3000));
  });

  test('a query that gives other rows each time is refused past what was kept', async () => {
    const sql = 'SELECT id, random() FROM t WHERE id <= 101000';
    const { result_id } = await agent.call('query_memory', { sql });
    expect(await agent.rows(sql, { result_id, offset: 99_000 })).toHaveLength(100);
    expect(await agent.failure('query_memory', { sql, result_id, offset: 100_500 })).toMatchObject({
      code: 'limit_exceeded',
      hint: expect.stringContaining('derive_dataset'),
    });
  });
});

test('a value and its type read the same on every page', async () => {
  const agent = await server.agent();
  const values = inDialect({
    duckdb: `INTERVAL 3 MICROSECOND, TIMESTAMP_NS '2024-01-01 00:00:00.123456789', '{"a": 1}'::JSON, 2::HUGEINT ** 2,
      170141183460469231731687303715884105727::HUGEINT, (1, 'a'), NULL, chr(1) || chr(10) || '"\\'`,
    trino: `INTERVAL '3' DAY, TIMESTAMP '2024-01-01 00:00:00.123456789', JSON '{"a": 1}', ROW(1, 'a'), NULL,
      TIMESTAMP '2024-10-27 02:30:00 Europe/Oslo', chr(1) || chr(10) || '"\\'`,
  });
  const sql = `SELECT ${values} FROM ${numbers(6)}`;
  const { rows, columns, column_types } = await agent.call('query_memory', { sql });
  for (const offset of [0, 2, 4]) {
    const page = await agent.call('query_memory', { sql, offset, limit: 2 });
    expect(page).toMatchObject({ columns, column_types, rows: rows.slice(0, 2) });
  }
});

test('a long cell is marked on a later page too', async () => {
  const agent = await server.agent();
  await agent.remember(
    't',
    range(3).map((n) => ({ n, text: String(n).repeat(200_000) })),
  );
  const page = await agent.call('query_memory', { sql: 'SELECT * FROM t ORDER BY n', offset: 1, limit: 1 });
  expect(page.rows).toEqual([[2, `${'2'.repeat(24_000)}… [shortened]`]]);
  expect(page.warnings.join()).toContain('1 long cell');
});

describe('result_id', () => {
  async function begun(sql) {
    const agent = await server.agent();
    await agent.call('derive_dataset', { new_name: 't', sql: `SELECT n, n % 3 AS g FROM ${numbers(4000)}` });
    const first = await agent.call('query_memory', { sql, limit: 1000 });
    return { agent, first, next: { sql, result_id: first.result_id, offset: 1000, limit: 1000 } };
  }

  test.each(['SELECT n FROM t ORDER BY g', 'SELECT n FROM t', 'SELECT n, sum(g) FROM t GROUP BY n'])(
    'pages the same result across writes: %s',
    async (sql) => {
      const { agent, first, next } = await begun(sql);
      await agent.call('update_dataset', { name: 't', delete_where: 'n % 2 = 0' });
      await agent.remember('t', [{ n: -1, g: 0 }], { mode: 'replace' });
      const rows = await readPages((offset) => (offset ? agent.call('query_memory', { ...next, offset }) : first));
      expect(sorted(rows.map(([n]) => n))).toEqual(range(4000));
      expect((await agent.rows(sql)).map(([n]) => n)).toEqual([-1]);
    },
  );

  test('pages a tier table across writes, and without it a page is of the rows as they are', async () => {
    const agent = await server.agent();
    const load = (ids) => agent.call('load_tier', { domain: 'd', into: 'entities', rows: ids.map((id) => ({ id })) });
    await load(range(300).map(String));
    const sql = 'SELECT CAST(id AS integer) FROM graph.entities ORDER BY kind';
    const first = await agent.call('query_memory', { sql });
    expect((await agent.call('query_memory', { sql })).result_id).toBe(first.result_id);
    await load(['301']);
    const pinned = await readPages((offset) => agent.call('query_memory', { sql, offset, result_id: first.result_id }));
    expect(pinned.slice(0, 100)).toEqual(first.rows);
    expect(sorted(pinned.flat())).toEqual(range(300));
    const current = await readPages((offset) => agent.call('query_memory', { sql, offset }));
    expect(sorted(current.flat())).toEqual(range(301));
  });

  test('is absent where one page holds every row', async () => {
    const { first } = await begun('SELECT n FROM t WHERE n <= 1000');
    expect(first).toMatchObject({ row_count: 1000, truncated: false });
    expect(first).not.toHaveProperty('result_id');
  });

  test('is refused beside other SQL, for another tenant, and when it is made up', async () => {
    const { agent, next } = await begun('SELECT n FROM t');
    expect(await agent.failure('query_memory', { ...next, sql: 'SELECT g FROM t' })).toMatchObject({
      code: 'invalid_argument',
      message: 'This result_id belongs to other SQL.',
    });
    const madeUp = await agent.failure('query_memory', { ...next, result_id: 'f'.repeat(24) });
    expect(madeUp).toMatchObject({ code: 'not_found', hint: expect.stringContaining('offset 0') });
    expect(await (await server.agent()).failure('query_memory', next)).toEqual(madeUp);
  });

  test.each([false, true])('ends when its dataset is forgotten (purge: %s)', async (purge) => {
    const { agent, next } = await begun('SELECT n FROM t');
    await agent.call('forget_dataset', { name: 't', purge });
    await agent.remember('t', [{ n: 1 }]);
    expect(await agent.failure('query_memory', next)).toMatchObject({
      code: 'not_found',
      message: expect.stringContaining('has ended'),
    });
  });
});

test('recall_dataset names the version that keeps its pages on the same rows', async () => {
  const agent = await server.agent();
  for (const first of [1, 101, 201]) {
    const records = range(100, first).map((n) => ({ n }));
    await agent.remember('t', records, { mode: 'append' });
  }
  expect((await agent.call('recall_dataset', { name: 't' })).warnings).toEqual([expect.stringContaining('version 3')]);
  await agent.call('update_dataset', { name: 't', delete_where: 'n < 50' });
  const rows = await readPages((offset) => agent.call('recall_dataset', { name: 't', version: 3, offset, limit: 70 }));
  expect(rows.flat()).toEqual(range(300));
});
