import { describe, expect, test } from 'vitest';
import { numbers } from '../support/numbers.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const range = (count, first = 1) => Array.from({ length: count }, (_, index) => first + index);

async function withNumbers(count) {
  const agent = await server.agent();
  await agent.remember(
    't',
    range(count).map((n) => ({ n })),
  );
  return agent;
}

/** The reply of a call, which must be within 32 KB in both of its forms. */
async function smallReply(agent, tool, args) {
  const { content, structuredContent, isError } = await agent.send(tool, args);
  expect(isError, content[0].text.slice(0, 500)).toBeFalsy();
  expect(Buffer.byteLength(content[0].text)).toBeLessThanOrEqual(32_000);
  expect(JSON.parse(content[0].text)).toEqual(structuredContent);
  return structuredContent;
}

describe('truncated', () => {
  test.each([
    ['SELECT n FROM t WHERE n <= 100', 100, false],
    ['SELECT n FROM t WHERE n <= 101', 100, true],
    ['SELECT n FROM t WHERE n < 0', 0, false],
    ['SELECT n FROM t LIMIT 5', 5, false],
    ['SELECT n FROM t LIMIT 100', 100, false],
    ['SELECT n FROM t LIMIT 5000', 100, true],
    ['SELECT n FROM t WHERE n <= 7 LIMIT 5000', 7, false],
    ['SELECT n FROM t ORDER BY n FETCH FIRST 100 ROWS ONLY', 100, false],
    ['SELECT n FROM t ORDER BY n FETCH FIRST 101 ROWS ONLY', 100, true],
    ['WITH few AS (SELECT n FROM t LIMIT 100) SELECT n FROM few', 100, false],
    ['WITH few AS (SELECT n FROM t LIMIT 11) SELECT a.n FROM few a, few b', 100, true],
    ['SELECT n FROM t WHERE n <= 100 UNION SELECT n FROM t WHERE n <= 50', 100, false],
    ['SELECT n FROM t WHERE n <= 100 UNION ALL (SELECT n FROM t LIMIT 1)', 100, true],
    ['SELECT n FROM t -- LIMIT 5', 100, true],
    ['SELECT n FROM t;', 100, true],
  ])('%s', async (sql, count, truncated) => {
    const preview = await (await withNumbers(300)).call('query_memory', { sql });
    expect(preview).toMatchObject({ columns: ['n'], row_count: count, truncated });
    expect(preview.rows).toHaveLength(count);
    expect(preview.warnings).toEqual(truncated ? [expect.stringMatching(/offset 100.*export_dataset/)] : []);
  });

  test.each([
    [100, false],
    [101, true],
  ])('a recall of %i rows', async (count, truncated) => {
    const agent = await withNumbers(count);
    expect(await agent.call('recall_dataset', { name: 't' })).toMatchObject({ row_count: 100, truncated });
  });
});

describe.each([
  ['query_memory', { sql: 'SELECT n FROM t ORDER BY n' }],
  ['recall_dataset', { name: 't' }],
])('the window of %s', (tool, args) => {
  test.each([
    [{ limit: 3 }, range(3), true],
    [{ limit: 1000 }, range(1000), true],
    [{ limit: 1000, offset: 1 }, range(1000, 2), false],
    [{ offset: 995 }, range(6, 996), false],
    [{ offset: 1001 }, [], false],
  ])('%j', async (window, values, truncated) => {
    const preview = await (await withNumbers(1001)).call(tool, { ...args, ...window });
    expect(preview).toMatchObject({ rows: values.map((n) => [n]), row_count: values.length, truncated });
  });

  test.each([{ limit: -1 }, { limit: 1.5 }, { offset: -1 }])('refuses %j', async (window) => {
    const agent = await withNumbers(1);
    expect(await agent.failure(tool, { ...args, ...window })).toMatchObject({ code: 'invalid_argument' });
  });
});

test("the window lies within the query's own order, OFFSET and LIMIT", async () => {
  const agent = await server.agent();
  const sql = `SELECT n FROM ${numbers(300_000)} ORDER BY n DESC OFFSET 10 LIMIT 5`;
  const preview = await agent.call('query_memory', { sql, offset: 3 });
  expect(preview).toMatchObject({ rows: [[299_987], [299_986]], truncated: false });
  const sorted = `SELECT n FROM ${numbers(300_000)} ORDER BY n DESC`;
  expect(await agent.rows(sorted, { offset: 200_000, limit: 2 })).toEqual([[100_000], [99_999]]);
});

test('following the offset that a reply gives reads every row once', async () => {
  const agent = await server.agent();
  const records = range(250).map((n) => ({ n, text: 'é'.repeat(300) }));
  await agent.remember('t', records);
  const seen = [];
  for (let offset = 0; !Number.isNaN(offset); ) {
    const page = await smallReply(agent, 'query_memory', { sql: 'SELECT * FROM t ORDER BY n', offset });
    seen.push(...page.rows);
    offset = Number(/offset (\d+)/.exec(page.warnings.join())?.[1]);
  }
  expect(seen).toEqual(records.map(Object.values));
});

describe('a reply stays small', () => {
  test.each([
    ['letters', 'x'.repeat(2 ** 20)],
    ['emoji', '🚀'.repeat(2 ** 18)],
    ['characters that JSON escapes', '\u0001"'.repeat(2 ** 18)],
    ['list items', range(150_000)],
  ])('with a huge cell of %s', async (_, value) => {
    const agent = await server.agent();
    const records = [
      { id: 1, value },
      { id: 2, value: value.slice(0, 2) },
    ];
    await smallReply(agent, 'remember_dataset', { name: 't', source: { kind: 'inline', records } });
    for (const preview of [
      await smallReply(agent, 'query_memory', { sql: 'SELECT * FROM t ORDER BY id' }),
      await smallReply(agent, 'recall_dataset', { name: 't' }),
    ]) {
      expect(preview).toMatchObject({ row_count: 2, truncated: true, warnings: [expect.stringContaining('export')] });
      const [, start] = /^(.+)… \[shortened\]$/s.exec(preview.rows[0][1]);
      expect(start.isWellFormed()).toBe(true);
      expect((Array.isArray(value) ? JSON.stringify(value) : value).startsWith(start)).toBe(true);
      expect(preview.rows[1]).toEqual([2, value.slice(0, 2)]);
    }
    await smallReply(agent, 'recall_dataset', { name: 't', mode: 'stats' });
    await smallReply(agent, 'inspect_dataset', { name: 't' });
  });

  test('with 2,000 columns', async () => {
    const agent = await server.agent();
    const names = range(2000).map((n) => `measurement_number_${n}`);
    const record = Object.fromEntries(names.map((name, index) => [name, index]));
    await smallReply(agent, 'remember_dataset', { name: 't', source: { kind: 'inline', records: [record, record] } });
    for (const preview of [
      await smallReply(agent, 'query_memory', { sql: 'SELECT * FROM t' }),
      await smallReply(agent, 'recall_dataset', { name: 't' }),
    ]) {
      const width = preview.columns.length;
      expect(preview).toMatchObject({ columns: names.slice(0, width), truncated: true });
      expect(preview.column_types).toHaveLength(width);
      expect(preview.rows[0]).toEqual(range(width, 0));
      expect(preview.warnings.join()).toContain(`${width} of 2000 columns`);
    }
    await smallReply(agent, 'recall_dataset', { name: 't', mode: 'schema' });
    await smallReply(agent, 'recall_dataset', { name: 't', mode: 'stats' });
    await smallReply(agent, 'inspect_dataset', { name: 't' });
    expect(await agent.rows('SELECT measurement_number_2000 FROM t')).toEqual([[1999], [1999]]);
  });

  test('with 150 wide datasets, all of which the cursor reaches', async () => {
    const agent = await server.agent();
    const record = Object.fromEntries(range(100).map((n) => [`column_${n}`, n]));
    const names = range(150).map((n) => `${'long_'.repeat(20)}${n}`);
    for (const name of names) await agent.remember(name, [record], { tags: ['wide'] });
    const listed = [];
    let cursor = null;
    do {
      const page = await smallReply(agent, 'list_memory', { cursor });
      listed.push(...page.datasets.map(({ name }) => name));
      cursor = page.next_cursor;
    } while (cursor);
    expect(listed.toSorted()).toEqual(names.toSorted());
  });

  test('with an error that quotes a huge value', async () => {
    const agent = await server.agent();
    await agent.remember('t', [{ text: 'x'.repeat(2 ** 20) }]);
    const error = await agent.failure('query_memory', { sql: 'SELECT CAST(text AS integer) FROM t' });
    expect(error.code).toBe('sql_error');
    expect(JSON.stringify(error).length).toBeLessThan(4000);
  });
});

test('a column keeps its letter case unless it is given an alias', async () => {
  const agent = await server.agent();
  await agent.remember('t', [{ Amount: 1, Tax: 2 }]);
  const columnsOf = async (sql) => (await agent.call('query_memory', { sql })).columns;
  expect(await columnsOf('SELECT * FROM t WHERE amount > 0')).toEqual(['Amount', 'Tax']);
  expect(await columnsOf('SELECT amount, tax AS tax FROM t')).toEqual(['Amount', 'tax']);
});

test('repeated column names keep their own values', async () => {
  const agent = await withNumbers(2);
  const sql = 'SELECT a.n, b.n, 7 AS "N" FROM t a JOIN t b ON a.n < b.n';
  expect(await agent.call('query_memory', { sql })).toMatchObject({ columns: ['n', 'n', 'N'], rows: [[1, 2, 7]] });
});
