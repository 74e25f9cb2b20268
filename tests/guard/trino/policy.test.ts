import { describe, expect, test } from 'vitest';
import { judge } from '../../../src/guard/policy.ts';
import { parseStatement } from '../../../src/guard/trino/parse.ts';
import { readSyntaxTree } from '../../../src/guard/trino/syntax-tree.ts';
import { useTrinoGuard } from '../support.ts';

const { errorOf, factsOf, requestsOf, tablesOf } = useTrinoGuard();

describe('tables', () => {
  test.each([
    ['WITH a AS (SELECT * FROM a) SELECT * FROM a', ['a']],
    ['WITH a AS (TABLE b), b AS (TABLE a) TABLE b', ['b']],
    ['WITH RECURSIVE a(x) AS (TABLE b), b(x) AS (SELECT 1) TABLE a', ['b']],
    ['WITH RECURSIVE a(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM a WHERE x < 3) TABLE a', []],
    ['SELECT * FROM (WITH a AS (SELECT 1) TABLE a), a', ['a']],
    ['WITH a AS (SELECT 1) SELECT (WITH b AS (TABLE a) TABLE b) FROM b', ['b']],
    ['WITH "A" AS (SELECT 1) SELECT * FROM a ORDER BY (TABLE "a")', []],
    ['WITH tmp AS (SELECT 1) SELECT * FROM scratch.tmp', ['scratch.tmp']],
    ['WITH "a.b" AS (SELECT 1) TABLE "a.b"', []],
    ['SELECT * FROM a x, x', ['a', 'x']],
    ['SELECT * FROM (a JOIN b USING (id)) j, LATERAL (TABLE c), UNNEST((TABLE d))', ['a', 'b', 'c', 'd']],
    ['SELECT * FROM a MATCH_RECOGNIZE (PATTERN (p+) DEFINE p AS x > (TABLE b))', ['a', 'b']],
    ["SELECT 'C:\\', x FROM a -- ' FROM b", ['a']],
    ['SELECT 1 -- to the end of the line\rFROM a', ['a']],
  ])('%j reads %j', async (sql, tables) => {
    expect(await tablesOf(sql)).toEqual(tables);
  });

  test('a name carries its schema and version', async () => {
    expect(await requestsOf('SELECT * FROM "Orders@3", ORDERS, REF_MARKET . "prices"')).toEqual([
      { name: 'orders', version: 3 },
      { name: 'orders' },
      { schema: 'ref_market', name: 'prices' },
    ]);
  });
});

describe('refusals', () => {
  test.each([
    ...['user', 'role', 'catalog', 'schema', 'path'].map((what) => [`SELECT CURRENT_${what}`, `"current_${what}"`]),
    ['SELECT current_groups()', 'shows the server'],
    ['SELECT "version"()', 'shows the server'],
    ['SELECT "$current_user"()', 'internals'],
    ['SELECT "@abs@encoded"(1)', 'internals'],
    ['SELECT other.functions.f(1)', 'a function with a schema'],
    ['WITH FUNCTION f(x int) RETURNS int RETURN x SELECT f(1)', 'not WITH FUNCTION'],
    ['WITH SESSION query_max_run_time = 1 SELECT 1', 'not WITH SESSION'],
    ["SELECT * FROM TABLE(pg.system.query(query => 'SELECT 1'))", 'table function "pg.system.query"'],
    ['SELECT * FROM TABLE(repeat(TABLE(t_other.secrets)))', 'table function "repeat"'],
    ['SELECT "$path" FROM orders', '"$path"'],
    ['SELECT 1 FROM orders o WHERE o."$PATH" > \'\'', '"$path"'],
    ['SELECT 1 FROM orders JOIN events USING ("$file_modified_time")', '"$file_modified_time"'],
    ['SELECT "$fıle_modıfıed_tıme" FROM orders', 'shows the server'],
    ['SELECT * FROM "orders$files"', 'not a dataset name'],
    ['SELECT * FROM "\u212Aelvin"', 'not a dataset name'],
    ['SELECT * FROM orders FOR VERSION AS OF 1', 'time travel'],
    ['SELECT * FROM orders FOR TIMESTAMP AS OF now()', 'time travel'],
    ['TABLE information_schema.tables', 'outside your memory'],
    ['SELECT * FROM cistern.scratch.tmp', 'outside your memory'],
    ['WITH t_other AS (SELECT 1) SELECT * FROM t_other.secrets', 'outside your memory'],
    ['EXPLAIN ANALYZE SELECT 1', 'not EXPLAIN'],
    ['DESC orders', 'not DESCRIBE'],
    ["EXECUTE IMMEDIATE 'SELECT 1'", 'not EXECUTE'],
    ['SELECT 1; SELECT 2', 'more than one statement'],
    ['; -- nothing', 'no statement'],
    ['SELECT 1 /* a /* b */', 'inside another comment'],
  ])('%j', async (sql, cause) => {
    expect(await errorOf(sql)).toMatchObject({ code: 'sql_refused', message: expect.stringContaining(cause) });
  });

  test.each([
    ['SELECT * FROM range(10)', 'SELECT * FROM UNNEST(sequence(1, 10)) AS t(n)', 'UNNEST(sequence(1, 10)) AS t(n)'],
    ['SELECT current_user FROM orders', 'SELECT "current_user" FROM orders', '"current_user"'],
    ['SELECT 1 AS "$price" FROM orders', 'SELECT 1 AS price FROM orders', 'give an alias another name'],
  ])('the hint for %j leads to a query that passes', async (refused, mended, hint) => {
    expect(await errorOf(refused)).toMatchObject({ code: 'sql_refused', hint: expect.stringContaining(hint) });
    expect(await errorOf(mended)).toBeUndefined();
  });

  test('a node that a later grammar adds is refused', () => {
    const { statement, lexemes } = parseStatement('SELECT 1', () => {});
    statement.children.push({ kind: 'PipeOperator', children: [], first: 0, last: 0 });
    expect(() => judge(readSyntaxTree('SELECT 1', statement, lexemes), [])).toThrow('cannot check: PipeOperator');
  });

  test.each([
    ['SELECT ai_gen(note) FROM orders', 'line 1, column 8: no function "ai_gen"', 'Trino 476'],
    ['SELECT 1,\n  "Fail"(1, \'a\')', 'line 2, column 3: no function "fail"', 'Trino 476'],
    ['SELECT sum(lenght(note)) FROM orders', 'no function "lenght"', 'Did you mean "length"?'],
    ['SELECT ifnull(1, 2)', 'no function "ifnull"', 'coalesce(a, b)'],
  ])('a function that is not listed never runs: %j', async (sql, cause, hint) => {
    expect(await errorOf(sql)).toMatchObject({
      code: 'sql_error',
      message: expect.stringContaining(cause),
      hint: expect.stringContaining(hint),
    });
  });

  test('harmless look-alikes pass', async () => {
    const sql = `SELECT current_timezone(), user, version, "$", "US$ total", '$path', repeat('a', 2) FROM orders;;`;
    expect(await tablesOf(sql)).toEqual(['orders']);
  });
});

test.each([
  ['SELECT x FROM a ORDER BY x', true],
  ['((SELECT x FROM a ORDER BY x))', true],
  ['WITH t AS (TABLE a) TABLE t UNION TABLE b ORDER BY 1 LIMIT 2', true],
  ['SELECT * FROM (SELECT x FROM a ORDER BY x)', false],
  ['WITH t AS (SELECT x FROM a ORDER BY x) TABLE t', false],
  ['(SELECT x FROM a ORDER BY x) UNION ALL TABLE b', false],
  ['SELECT array_agg(x ORDER BY x), rank() OVER (ORDER BY 1) FROM a', false],
])('%j is ordered: %s', async (sql, ordered) => {
  expect(await factsOf(sql)).toMatchObject({ ordered });
});

test.each([
  ...['now()', 'current_date', 'localtimestamp(3)', 'RAND()', 'uuid()', 'shuffle(x)'].map((x) => [`SELECT ${x}`, true]),
  ['SELECT * FROM a TABLESAMPLE BERNOULLI (10)', true],
  ['SELECT now, "current_date", \'rand()\' FROM a', false],
])('%j is volatile: %s', async (sql, volatile) => {
  expect(await factsOf(sql)).toMatchObject({ volatile });
});
