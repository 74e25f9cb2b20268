import { describe, expect, test } from 'vitest';
import { readSyntaxTree } from '../../src/guard/duckdb/syntax-tree.ts';
import { blankFacts } from '../../src/guard/facts.ts';
import { judge } from '../../src/guard/policy.ts';
import { MAX_SQL_LENGTH, MAX_SQL_NESTING } from '../../src/guard/size.ts';
import { useGuard } from './support.ts';

const { errorOf, factsOf, requestsOf, tablesOf } = useGuard();

describe('accepted queries', () => {
  test.each([
    `SELECT 'DROP TABLE x; /* /*', "drop", delete, "from t_other.secrets" FROM orders -- ; DROP TABLE orders`,
    `SELECT $$/* /* $$, $a$ ' $a$, e'\\' /* /*', \`/* /*\` FROM orders /* DROP; ' */`,
    'SELECT * FROM orders; -- done',
    'FROM Orders SELECT total',
    'TABLE orders',
    'VALUES (1) UNION ALL BY NAME FROM orders EXCEPT FROM "ORDERS"',
    'SELECT list_transform(a, x -> x + 1), list_filter(a, lambda x: x > 1), [x FOR x IN a IF x > 0] FROM orders',
    'SELECT DISTINCT ON (a) * EXCLUDE (b) REPLACE (1 AS c) FROM orders QUALIFY row_number() OVER () = 1 LIMIT 10%',
    'FROM orders a ASOF JOIN orders b ON a.t >= b.t, LATERAL (SELECT a.x) POSITIONAL JOIN orders c',
    "PIVOT orders ON status IN ('paid') USING sum(total)",
    'UNPIVOT orders ON a, b INTO NAME n VALUE v',
    'DESCRIBE orders',
    'SUMMARIZE SELECT total FROM orders',
    'FROM orders, range(3), generate_series(1, 2), unnest([1]) WITH ORDINALITY, json_each(j), json_tree(j)',
    'SELECT user, version, o.current_role, user.upper(), min(COLUMNS(*)), #1, a COLLATE nocase FROM orders o',
    "SELECT list_aggregate(a, 'string_agg', 'user'), a.list_aggr('sum'), x::STRUCT(a DECIMAL(9, 2)[]) FROM orders",
  ])('%s', async (sql) => {
    expect(await tablesOf(sql)).toEqual(['orders']);
  });

  test('names are folded, versioned and listed once', async () => {
    expect(
      await requestsOf('FROM Orders, "ORDERS@3", orders b, "orders@3" c, SCRATCH.Tmp, values, "values" v'),
    ).toEqual([
      { name: 'orders' },
      { name: 'orders', version: 3 },
      { schema: 'scratch', name: 'tmp' },
      { name: 'values' },
    ]);
  });

  test.each([
    ['WITH a AS (FROM a) FROM a', ['a']],
    ['WITH A AS (SELECT 1) FROM "a"', []],
    ['WITH "\u212A" AS (SELECT 1) FROM k', ['k']],
    ['WITH Ä AS (SELECT 1) FROM Ä, ä', ['ä']],
    ['FROM Äpfel, "A\u0308PFEL", scratch.売上', ['scratch.売上', 'äpfel']],
    ['WITH RECURSIVE c AS (FROM b), b AS (SELECT 1) FROM c', ['b']],
    ['WITH RECURSIVE a AS (SELECT 1 UNION ALL FROM a) FROM a', []],
    ['WITH RECURSIVE a AS (FROM a UNION ALL FROM a) FROM a', ['a']],
    ['WITH RECURSIVE a AS (SELECT 1 EXCEPT FROM a) FROM a', ['a']],
    ['WITH RECURSIVE a AS (WITH z AS (FROM a) SELECT 1 UNION ALL FROM z) FROM a', ['a']],
    ['WITH RECURSIVE a(x) USING KEY (x) AS (SELECT 1 UNION ALL FROM recurring.a) FROM a', []],
    ['WITH a AS (SELECT 1 UNION ALL FROM a) FROM a', ['a']],
    ['(WITH a AS (SELECT 1) FROM a) UNION ALL FROM a', ['a']],
    ['WITH c AS (FROM a) FROM (WITH a AS (SELECT 1) FROM c)', ['a']],
    ['WITH a AS (SELECT 1) FROM scratch.a', ['scratch.a']],
    ['WITH duckdb_tables AS (SELECT 1), "my step" AS (FROM duckdb_tables) FROM "my step"', []],
  ])('scopes %s', async (sql, tables) => {
    expect(await tablesOf(sql)).toEqual(tables);
  });

  test.each([
    ['FROM t ORDER BY 1', true],
    ['WITH a AS (FROM t) FROM a UNION FROM t ORDER BY ALL LIMIT 3', true],
    ['FROM (FROM t ORDER BY 1)', false],
    ['SELECT list(a ORDER BY b), rank() OVER (ORDER BY a) FROM t', false],
  ])('ordered: %s', async (sql, ordered) => {
    expect((await factsOf(sql)).ordered).toBe(ordered);
  });

  test.each([
    ['SELECT NOW()', true],
    ['SELECT current_date', true],
    ['SELECT LocalTimestamp.year()', true],
    ['FROM t ORDER BY random()', true],
    ['SELECT age(born) FROM t', true],
    ['FROM t USING SAMPLE 3', true],
    ['FROM t TABLESAMPLE 10%', true],
    ["SELECT age(a, b), 'now()', sample FROM t", false],
  ])('volatile: %s', async (sql, volatile) => {
    expect((await factsOf(sql)).volatile).toBe(volatile);
  });
});

describe('refusals', () => {
  test.each([
    ['WITH d AS (DELETE FROM orders RETURNING *) FROM d', 'not DELETE'],
    ["WITH d AS (COPY orders TO 'x') SELECT 1", 'not COPY'],
    ['WITH d AS (SELECT 1) UPDATE orders SET a = 1', 'not UPDATE'],
    ['PRAGMA version', 'not PRAGMA'],
    ['GRANT SELECT ON orders TO bob', 'not GRANT'],
    ['SELECT 1 CREATE TABLE t (a int)', 'not CREATE'],
    ['WITH FUNCTION f(x int) RETURNS int RETURN x SELECT f(1)', 'not WITH FUNCTION'],
    ['SHOW temp_directory', 'not SHOW'],
    ['DESCRIBE tables', 'not SHOW'],
    ['SELECT (SHOW ALL TABLES)', 'not SHOW'],
    ['SELEC 1; SELECT 2', 'more than one statement'],
    ['; -- nothing', 'no statement'],
    [' \n', 'empty'],
    ['SELECT 1\0; DROP TABLE orders', 'NUL character at line 1, column 9'],
    ["SELECT '\uD83D'", 'surrogate'],
    ["SELECT /* it's */ 'a\u00A0b'", 'Unicode space'],
    ['SELECT 1 /*/* */ */', 'inside another comment'],
    ['PIVOT orders ON status USING sum(total)', 'must list its values'],
    ['DESCRIBE t_other.secrets', 'outside your memory'],
    ['FROM main.orders', 'outside your memory'],
    ['FROM memory.scratch.tmp', 'outside your memory'],
    ['WITH a AS (SELECT 1) FROM recurring.a', 'outside your memory'],
    ['FROM orders o, (t_other.secrets s JOIN b) FOR UPDATE', 'outside your memory'],
    ['FROM "scratch.tmp"', 'not a dataset name'],
    ["FROM ''", 'not a dataset name'],
    ["SELECT TOP 1 * FROM 'x.csv'", 'not a dataset name'],
    ['FROM "orders@03"', 'does not name a version'],
    ['FROM "orders@0"', 'does not name a version'],
    ['FROM "orders@1@2"', 'does not name a version'],
    ['FROM "orders@9007199254740993"', 'does not name a version'],
    ['FROM orders AT (VERSION => 1)', 'time travel'],
    ['FROM SQLITE_MASTER', 'catalog is closed'],
    ["FROM query('SELECT 1')", 'table function "query"'],
    ['FROM histogram(orders, total)', 'table function "histogram"'],
    ["SELECT TOP 1 * FROM read_csv('x')", 'table function "read_csv"'],
    ["FROM range(length(system.main.CURRENT_SETTING('x')))", '"current_setting"'],
    ["SELECT 'x'.current_setting()", '"current_setting"'],
    ["SELECT list_aggregate(['x'], 'Current_Setting')", '"current_setting"'],
    ["SELECT a.list_aggr('version') FROM orders", '"version"'],
    ["SELECT aggregate(a, 'ver' || 'sion') FROM orders", 'plain string'],
    ['SELECT pg_get_viewdef(1)', 'catalog'],
    ['SELECT setseed(0.1)', 'changes the state'],
    ["SELECT json_serialize_plan('SELECT 1')", 'SQL text'],
    ['SELECT "current_user".upper() FROM orders', '"current_user"'],
    ['SELECT alias.current_schema', '"current_schema"'],
    ['SELECT user', '"user"'],
  ])('%j', async (sql, message) => {
    expect(await errorOf(sql)).toMatchObject({ code: 'sql_refused', message: expect.stringContaining(message) });
  });

  test.each([{ type: 'NEW_REF' }, { class: 'NEW_EXPRESSION', type: 'SELECT_NODE' }])('fails closed on %j', (node) => {
    const facts = readSyntaxTree({ node: { type: 'SELECT_NODE', new_clause: [{ wrapped: node }] } });
    expect(() => judge(facts, [])).toThrow(/cannot check: NEW_/);
  });

  test('the policy judges any dialect, and allows only the schemas given', () => {
    const facts = { ...blankFacts('trino'), tables: [{ parts: ['scratch', 'tmp'], timeTravel: false }] };
    expect(() => judge(facts, [])).toThrow('Trino SQL refused: "scratch.tmp" is outside your memory.');
  });
});

describe('mistakes', () => {
  test.each([
    ["SELECT '😀é',\n\u3000a b c FROM orders", 'line 2, column 6: syntax error at or near "c"', 'DuckDB SQL'],
    ['SELEC 1', 'line 1, column 1', 'DuckDB SQL'],
    ['SELECT * FROM scratch.tmp WHER a = 1', 'line 1, column 32', 'DuckDB SQL'],
    ['SELECT extract(year FROM o.d), a IS DISTINCT FROM o.b, delete FROM t x y', 'column 72', 'DuckDB SQL'],
    ['SELECT o.a FROM orders o ODER BY o.a, o.b', 'column 26', 'DuckDB SQL'],
    ['SELECT * FROM order', 'column 15', '"order"'],
    ['SELECT a, group FROM t', 'column', '"group"'],
    ["SELECT 'it", 'column 8', 'Close the quote'],
    ['SELECT (1', 'syntax error', '1 open and 0 close'],
    ['SELECT TOP 5 a FROM t', 'syntax error', 'LIMIT n'],
    ['FROM t LIMIT 5, 10', 'syntax error', 'OFFSET'],
    ['FROM orders@3', 'syntax error', '"orders@3"'],
    ['FROM t WHERE a = ?', 'parameters', 'Write each value'],
    ['FROM t LIMIT $1', 'parameters', 'Write each value'],
  ])('%j', async (sql, message, hint) => {
    expect(await errorOf(sql)).toEqual({
      code: 'sql_error',
      message: expect.stringContaining(message),
      hint: expect.stringContaining(hint),
    });
  });
});

describe('size', () => {
  const nested = (depth) => `SELECT ${'abs('.repeat(depth)}1${')'.repeat(depth)} FROM t`;
  const uuid = "'00000000-0000-0000-0000-000000000000'";

  test.each([
    ['a long IN list', `FROM t WHERE a IN (${Array(5000).fill(uuid).join(', ')})`],
    ['many branches', Array(200).fill('SELECT a FROM t').join(' UNION ALL ')],
    ['a long sum', `SELECT ${Array(500).fill('a').join(' + ')} FROM t`],
    ['a tree deeper than the call stack', `FROM t${', t'.repeat(12_000)}`],
    ['the deepest nesting', nested(MAX_SQL_NESTING)],
    ['brackets in a string', `SELECT '${'('.repeat(1000)}' FROM t`],
  ])('takes %s', async (_, sql) => {
    expect(await tablesOf(sql)).toEqual(['t']);
  });

  test.each([
    ['long text', 'SELECT 1'.padEnd(MAX_SQL_LENGTH + 1)],
    ['deep nesting', nested(MAX_SQL_NESTING + 1)],
    ['an endless chain', `SELECT 1${' + 1'.repeat(5000)}`],
  ])('stops %s', async (_, sql) => {
    expect(await errorOf(sql)).toMatchObject({ code: 'limit_exceeded' });
  });
});
