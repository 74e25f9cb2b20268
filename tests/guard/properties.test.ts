import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useGuard } from './support.ts';

const { errorOf, session, tablesOf } = useGuard();

const SEED = 20_240_229;

/** Each puts a query of one column `x` somewhere inside another. */
const NESTINGS = [
  (q) => `SELECT x FROM (${q}) t`,
  (q) => `SELECT (${q} LIMIT 1) AS x`,
  (q) => `SELECT 1 AS x WHERE EXISTS (${q})`,
  (q) => `SELECT 1 AS x WHERE 1 > ALL (${q})`,
  (q) => `SELECT 1 AS x ORDER BY (${q})`,
  (q) => `FROM (SELECT 1 AS x LIMIT (${q}))`,
  (q) => `SELECT x FROM orders GROUP BY x HAVING x IN (${q})`,
  (q) => `SELECT sum(1) FILTER (WHERE 1 IN (${q})) AS x`,
  (q) => `SELECT list(1 ORDER BY (${q})) AS x`,
  (q) => `SELECT sum(1) OVER w AS x WINDOW w AS (PARTITION BY (${q}))`,
  (q) => `SELECT sum(1) OVER (ROWS (${q}) PRECEDING) AS x`,
  (q) => `SELECT x FROM orders QUALIFY rank() OVER () = (${q})`,
  (q) => `SELECT * REPLACE ((${q}) AS x) FROM orders`,
  (q) => `SELECT DISTINCT ON ((${q})) x FROM orders`,
  (q) => `SELECT [y + (${q}) FOR y IN [1]] AS x`,
  (q) => `SELECT CASE WHEN true THEN {a: ARRAY(${q})}.a[1]::INT END AS x`,
  (q) => `SELECT x FROM (VALUES ((${q}))) v(x)`,
  (q) => `SELECT x FROM range((${q})) r(x)`,
  (q) => `SELECT o.x FROM orders o JOIN orders p ON o.x = (${q})`,
  (q) => `SELECT o.x FROM orders o, LATERAL (${q}) l`,
  (q) => `FROM (SELECT 1 AS x UNION ALL (${q}))`,
  (q) => `WITH secrets AS (${q}) SELECT 1 AS x`,
  (q) => `WITH t_other AS (SELECT 1), secrets AS (SELECT 1) FROM (${q})`,
  (q) => `WITH RECURSIVE secrets AS (SELECT 1 AS x UNION (${q})) FROM secrets`,
  (q) => `FROM (DESCRIBE ${q})`,
  (q) => `FROM (PIVOT (${q}) ON x IN (1) USING count(*))`,
];

const nestings = fc.array(fc.constantFrom(...NESTINGS), { maxLength: 5 });
const nest = (steps, query) => steps.reduce((inner, step) => step(inner), query);
const gap = fc.constantFrom('', ' ', '\n', '\t', '\u00A0', '/* c */', "-- ' \n", '--\r', '/* " */');
const spelled = (name) =>
  fc
    .tuple(fc.mixedCase(fc.constant(name)), fc.constantFrom('', '"', '`'))
    .map(([letters, quote]) => quote + letters + quote);

const foreignSource = fc.oneof(
  fc
    .tuple(
      fc.constantFrom('', 'memory.', 'scratch.'),
      spelled('t_other'),
      gap,
      fc.constant('.'),
      gap,
      spelled('secrets'),
    )
    .map((parts) => parts.join('')),
  fc
    .tuple(fc.constantFrom('read_parquet', 'query_table', 'glob').chain(spelled), gap)
    .map(([name, space]) => `${name}${space}('../t_other/secrets.parquet')`),
  fc.constantFrom("'../t_other/secrets.parquet'", '"t_other/secrets.parquet"', '"t_other.secrets"'),
);

test('the nestings pass around a dataset of the caller', async () => {
  for (const step of NESTINGS) expect(await tablesOf(step('SELECT x FROM mine'))).toContain('mine');
});

test('no nesting or spelling of a foreign table passes, whether or not the text parses', async () => {
  const ending = fc.constantFrom('', ';', ' -- x', ' FOR UPDATE');
  await fc.assert(
    fc.asyncProperty(nestings, foreignSource, gap, ending, async (steps, source, space, end) => {
      const sql = nest(steps, `SELECT x FROM ${space}${source}`) + end;
      expect((await errorOf(sql))?.code, sql).toBe('sql_refused');
    }),
    { seed: SEED, numRuns: 600 },
  );
});

const NAMES = ['a', 'b', 'c'];
const name = fc.constantFrom(...NAMES).chain(spelled);

/** Queries in which the same three names are tables, CTEs and recursive CTEs by turns. */
function scopedQuery(depth: number) {
  const leaf = fc.oneof({ weight: 4, arbitrary: name.map((n) => `SELECT x FROM ${n}`) }, fc.constant('SELECT 1 AS x'));
  if (depth === 0) return leaf;
  const inner = scopedQuery(depth - 1);
  const operator = fc.constantFrom('UNION', 'UNION ALL', 'EXCEPT', 'UNION BY NAME');
  const setOperation = fc.tuple(inner, operator, inner).map(([left, op, right]) => `(${left}) ${op} (${right})`);
  const ctes = fc.uniqueArray(fc.tuple(name, fc.oneof(inner, setOperation)), {
    minLength: 1,
    maxLength: 2,
    selector: ([cte]) => cte.replace(/\W/g, '').toLowerCase(),
  });
  const body = fc.oneof(
    leaf,
    setOperation,
    inner.map((q) => `FROM (${q})`),
  );
  const withClause = fc
    .tuple(fc.constantFrom('WITH', 'WITH RECURSIVE'), ctes, body)
    .map(([keyword, list, q]) => `${keyword} ${list.map(([n, cte]) => `${n} AS (${cte})`).join(', ')} ${q}`);
  const correlated = fc.tuple(inner, inner).map(([from, test]) => `FROM (${from}) WHERE x IN (${test})`);
  return fc.oneof(leaf, correlated, { weight: 4, arbitrary: withClause });
}

test('the engine needs no table beyond those reported', async () => {
  let bound = 0;
  await fc.assert(
    fc.asyncProperty(scopedQuery(3), async (sql) => {
      const reported = await tablesOf(sql);
      const views = NAMES.map((n) =>
        reported.includes(n) ? `CREATE OR REPLACE VIEW ${n} AS SELECT 1 AS x` : `DROP VIEW IF EXISTS ${n}`,
      );
      await session().run(views.join(';'));
      try {
        (await session().connection.prepare(sql)).destroySync();
        bound += 1;
      } catch (error) {
        expect(error.message, sql).not.toMatch(/Catalog Error|Circular reference/);
      }
    }),
    { seed: SEED, numRuns: 300 },
  );
  expect(bound).toBeGreaterThan(250);
});
