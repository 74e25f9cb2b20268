import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test } from 'vitest';
import { TrinoSqlLexer } from '#trino-grammar';
import { quoteIfNeeded } from '../../src/console/pages/sql/completion/quoting.ts';
import { findRelation, scopeAtCursor } from '../../src/console/pages/sql/completion/scope.ts';
import { readAround } from '../../src/console/pages/sql/completion/terms.ts';
import { parseStatement } from '../../src/guard/trino/parse.ts';

/** The cursor is at the `|`. */
function placeIn(text) {
  const read = readAround(...text.split('|'));
  return read && { ...read.typing, ...scopeAtCursor(read.terms) };
}

test.each([
  ['SELECT * FROM |', true],
  ['from a left join b|', true],
  ['SELECT * FROM a x, |', true],
  ['SELECT * FROM a JOIN b ON f(a.x, b.x) = [1, 2], c| WHERE 1', true],
  ['SELECT * FROM /* all */ -- of\n ref.|', true],
  ['SELECT * FROM "|"', true],
  ['SELECT * FROM (a JOIN |)', true],
  ['SELECT 1 WHERE x IN (SELECT y FROM |', true],
  ['DESCRIBE |', true],
  ['SELECT a, | FROM t', false],
  ['SELECT * FROM t |', false],
  ['SELECT * FROM t ORDER BY a, |', false],
  ['SELECT * FROM a JOIN b USING (x, |)', false],
  ['SELECT extract(year FROM |) FROM t', false],
  ['SELECT a IS NOT DISTINCT FROM | FROM t', false],
  ['SELECT t.from, | FROM t', false],
])('whether a table belongs in %s', (text, wantsTable) => {
  expect(placeIn(text).wantsTable).toBe(wantsTable);
});

test.each([
  ['SELECT o.| FROM orders o JOIN items i ON true', '<orders>'],
  ['SELECT * FROM items i JOIN Orders AS O ON o.|', '<orders>'],
  ['SELECT "my o".| FROM "order" "my o"', '<order>'],
  ['SELECT o."a b| FROM orders o', '<orders>'],
  ['SELECT o."a|" FROM "orders" o', '<orders>'],
  ['SELECT o."a| FROM "orders" o', '<orders>'],
  ['SELECT orders.| FROM items, orders LEFT JOIN x', '<orders>'],
  ['SELECT prices.| FROM ref.prices', '<ref.prices>'],
  ['SELECT ref."prices".| FROM ref.prices, other.prices', '<ref.prices>'],
  ['SELECT ü.| FROM scratch."größe" ü', '<scratch.größe>'],
  ["SELECT o.|, 'FROM x o' /* FROM y o */ FROM orders o", '<orders>'],
  ['SELECT 1 FROM a o UNION ALL SELECT o.| FROM b o', '<b>'],
  ['FROM a o; SELECT o.| FROM b o', '<b>'],
  ['FROM a o WHERE EXISTS (SELECT o.| FROM b o)', '<b>'],
  ['FROM a o WHERE EXISTS (FROM b WHERE max(o.|', '<a>'],
  ['SELECT o.| FROM (a o JOIN b ON true)', '<a>'],
  ['SELECT o.| FROM range(3) AS o(n)', 'n'],
  ['SELECT o.| FROM (SELECT t.a, sum(b) AS s, max(c) m, d + e, CASE WHEN f THEN g END FROM t) o', 'a s m'],
  ['WITH c AS (SELECT x.*, 1 one FROM t x), d AS (FROM c) SELECT o.| FROM d o', '<t> one'],
  ['WITH t AS (SELECT t.| FROM t) SELECT 1 FROM u t', '<t>'],
  ['WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT t.| FROM t) FROM t', 'n'],
  ['SELECT o.| FROM (SELECT 1 FROM orders o) x', undefined],
])('the columns of %s', (text, expected) => {
  const { sources, qualifier } = placeIn(text);
  const origins = findRelation(sources, qualifier)?.origins;
  expect(origins?.map(({ table, column }) => column ?? `<${table}>`).join(' ')).toBe(expected);
});

test.each(["SELECT 'a|'", "SELECT 'it''s a|", '-- a|', '/* a| */', 'SELECT 1|', 'SELECT 1.|', 'SELECT "a"|'])(
  'no name is typed in %s',
  (text) => expect(placeIn(text)).toBeUndefined(),
);

describe('every word is quoted', () => {
  const bare = (words) => words.filter((word) => quoteIfNeeded(word) === word);

  test('that DuckDB reserves', async () => {
    const connection = await (await DuckDBInstance.create()).connect();
    const sql = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'";
    const words = (await connection.runAndReadAll(sql)).getRows().flat();
    expect(words).toContain('qualify');
    expect(bare(words)).toEqual([]);
  });

  test("that Trino's grammar reserves", () => {
    const keywords = TrinoSqlLexer.literalNames.flatMap((name) => /^'(\w+)'$/.exec(name ?? '')?.[1] ?? []);
    const words = keywords.filter((word) => 'failedAt' in parseStatement(`SELECT 1 AS ${word}`, () => {}));
    expect(words).toContain('UESCAPE');
    expect(bare(words)).toEqual([]);
  });
});
