import { beforeAll, describe, expect, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import type { Agent } from '../support/agent.ts';
import { stack } from '../support/backend.ts';
import { fromWire, readCases, rememberCorpus } from '../support/corpus.ts';
import { useCistern } from '../support/server.ts';
import { usual } from '../support/usual.ts';

const server = useCistern(trinoSettings(stack.ports));
const queries = readCases('queries.jsonl');

let agent: Agent;
beforeAll(async () => {
  agent = await server.agent();
  await rememberCorpus(agent);
});

/** The contract's types carry no length, and no precision of a time. */
function contractType(wireType: string): string {
  return wireType
    .replace(/^unknown$/, 'varchar')
    .replace(/\b(varchar|timestamp|time)\(\d+\)/g, '$1')
    .replace(/(decimal\(\d+,|map\(\w+,) /g, '$1');
}

/** A sum of floats depends on the order in which Trino's threads finish, so their last digits may differ. */
function comparable(rows, columns, ordered: boolean) {
  const rounded = rows.map((row) =>
    row.map((value, at) =>
      columns[at].type === 'double' && typeof value === 'number' ? Number(value.toPrecision(13)) : value,
    ),
  );
  return ordered ? rounded : rounded.map((row) => JSON.stringify(row)).sort();
}

describe("Trino's recorded answers", () => {
  test.each(
    usual(
      queries.filter(({ rows }) => rows),
      4,
    ),
  )('$id', async ({ sql, columns, rows, ordered }) => {
    const preview = await agent.call('query_memory', { sql });
    expect(preview).toMatchObject({
      columns: columns.map(({ name }) => name),
      column_types: columns.map(({ type }) => contractType(type)),
      truncated: false,
    });
    const recorded = rows.map((row) => row.map((value, at) => fromWire(value, columns[at].type)));
    expect(comparable(preview.rows, columns, ordered)).toEqual(comparable(recorded, columns, ordered));
  });

  test.each(queries.filter(({ error }) => error))('$id fails', async ({ sql, error }) => {
    const { code, message } = await agent.failure('query_memory', { sql });
    expect(code).toBe('sql_error');
    // Which row fails first is up to Trino, so only the words before any value are fixed.
    expect(message).toMatch(/^Trino SQL error/);
    expect(message).toContain(/^[A-Za-z -]+/.exec(error.message)[0].trim());
  });
});

test.each(readCases('refused.jsonl'))('$id is refused', async ({ sql }) => {
  expect(await agent.failure('query_memory', { sql })).toMatchObject({
    code: 'sql_refused',
    message: expect.stringMatching(/^Trino SQL refused/),
  });
});

describe('names keep their meaning when they are bound', () => {
  beforeAll(async () => {
    await agent.remember('t', [{ n: 1 }]);
    await agent.remember('t', [{ n: 2 }], { mode: 'replace' });
  });

  test.each([
    ['SELECT t.n, "t@1".n FROM T, "t@1"', [[2, 1]]],
    ['SELECT "t@1".* FROM "t@1"', [[1]]],
    ['TABLE t UNION ALL TABLE "t@1" ORDER BY n', [[1], [2]]],
    ['WITH t AS (SELECT n * 10 AS n FROM t) TABLE t', [[20]]],
    ['WITH "t@1" AS (SELECT 7 AS n) SELECT * FROM "t@1", t', [[7, 2]]],
    ['WITH RECURSIVE a(n) AS (TABLE t), t(n) AS (SELECT 7) SELECT * FROM a, t', [[2, 7]]],
    ['SELECT (SELECT max(o.n) FROM "t@1" o WHERE o.n < t.n) FROM t', [[1]]],
    ['SELECT t.n FROM t TABLESAMPLE BERNOULLI (100)', [[2]]],
    ['SELECT m FROM t MATCH_RECOGNIZE (MEASURES last(n) AS m PATTERN (p) DEFINE p AS true)', [[2]]],
    ['SELECT n FROM t OFFSET 0 LIMIT 1', [[2]]],
    ['SELECT sum(n) OVER w FROM t WINDOW w AS ()', [[2]]],
    ['(SELECT x FROM t, UNNEST(ARRAY[1, 3, n]) u(x) ORDER BY x DESC); -- done', [[3], [2], [1]]],
    ["SELECT '😀 FROM t', /* 😀 */ n FROM t", [['😀 FROM t', 2]]],
  ])('%s', async (sql, rows) => {
    expect(await agent.rows(sql)).toEqual(rows);
  });

  test("an error is placed in the caller's text", async () => {
    const { message } = await agent.failure('query_memory', { sql: "SELECT '😀'\nFROM t, \"t@1\" WHERE '😀' = nope" });
    expect(message).toContain('line 2, column 27');
  });
});
