import fc from 'fast-check';
import { expect, test } from 'vitest';
import { positionOf } from '../../../src/guard/tokens.ts';
import { locateInOriginal, spliceTables } from '../../../src/guard/trino/splice.ts';
import { readCases } from '../../support/corpus.ts';
import { useTrinoGuard } from '../support.ts';

const { factsOf } = useTrinoGuard();

const boundName = ({ schema, name, version }) => ['q', [schema, name, version].filter(Boolean).join('_')];
const splice = async (sql) => spliceTables(sql, await factsOf(sql), boundName);

test.each([
  ['SELECT orders.id FROM Orders', 'SELECT orders.id FROM "q"."orders" AS "orders"'],
  ['SELECT o.id FROM orders o', 'SELECT o.id FROM "q"."orders" o'],
  ['SELECT "orders@3".id FROM "orders@3"', 'SELECT "orders@3".id FROM "q"."orders_3" AS "orders@3"'],
  ['SELECT scratch.x.a, x.b FROM scratch.x', 'SELECT "x".a, x.b FROM "q"."scratch_x" AS "x"'],
  ['SELECT ref_market.y.* FROM ref_market.y', 'SELECT "y".* FROM "q"."ref_market_y" AS "y"'],
  ['SELECT scratch.x.a FROM x, scratch.x', 'SELECT "q"."scratch_x".a FROM "q"."x" AS "x" , "q"."scratch_x"'],
  ['SELECT scratch.x.a FROM t scratch', 'SELECT scratch.x.a FROM "q"."t" scratch'],
  ['SELECT 1 FROM scratch.x"t"', 'SELECT 1 FROM "q"."scratch_x" "t"'],
  ['WITH a AS (TABLE a) TABLE a', 'WITH a AS (SELECT * FROM "q"."a" AS "a" ) TABLE a'],
  ['SELECT \'😀 a\', "😀" /* 😀 */ FROM a b', 'SELECT \'😀 a\', "😀" /* 😀 */ FROM "q"."a" b'],
  ["SELECT ';' ; -- done", "SELECT ';'"],
  ['((SELECT 1 ORDER BY 1)) /* done */', 'SELECT 1 ORDER BY 1'],
  ['(SELECT 1) UNION (SELECT 2)', '(SELECT 1) UNION (SELECT 2)'],
])('%j becomes %j', async (sql, spliced) => {
  expect((await splice(sql)).replace(/ +/g, ' ').trim()).toBe(spliced);
});

test('every query of the corpus, spliced and wrapped, reads its bound tables and no others', async () => {
  for (const { sql, tables } of readCases('queries.jsonl')) {
    const facts = await factsOf(`SELECT * FROM (${await splice(sql)}) LIMIT 1`);
    expect(facts.syntaxError, sql).toBeUndefined();
    expect(facts.tables.map(({ parts }) => parts.join('.')).sort(), sql).toEqual(tables.map((t) => `q.${t}`).sort());
  }
});

test("a position in the spliced text leads back to the caller's", async () => {
  const gap = fc.constantFrom(' ', '\n', '\r\n', '\r', ' /* 😀 */ ', ' -- 🚀é\n');
  const words = "SELECT '😀', first, scratch . x . second FROM scratch . x JOIN orders ON third ;".split(' ');
  await fc.assert(
    fc.asyncProperty(fc.array(gap, { minLength: words.length, maxLength: words.length }), async (gaps) => {
      const sql = words.map((word, at) => gaps[at] + word).join('');
      const facts = await factsOf(sql);
      const spliced = spliceTables(sql, facts, boundName);
      for (const [inSpliced, inOriginal = inSpliced] of [
        ['first'],
        ['second'],
        ['third'],
        ['"q"."orders"', 'orders'],
      ]) {
        // As Trino counts: lines end at \n alone, and columns are code points.
        const lines = spliced.slice(0, spliced.indexOf(inSpliced)).split('\n');
        const reported = { line: lines.length, column: [...lines.at(-1)].length + 1 };
        expect(locateInOriginal(sql, facts, boundName, reported)).toEqual(positionOf(sql, sql.indexOf(inOriginal)));
      }
    }),
    { seed: 434, numRuns: 100 },
  );
});
