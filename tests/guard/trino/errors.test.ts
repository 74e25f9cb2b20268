import { expect, test } from 'vitest';
import { hintForFunction } from '../../../src/guard/trino/habits.ts';
import { useTrinoGuard } from '../support.ts';

const { errorOf } = useTrinoGuard();

test.each([
  ['SELECT a b c FROM orders', 'at line 1, column 12: syntax error at or near "c".'],
  ["SELECT 1,\r\n '😀😀' FORM orders", 'at line 2, column 12: syntax error at or near "orders".'],
  ['SELECT * FROM orders WHERE ', 'at line 1, column 27: the text ends too early.'],
  ['SELECT 1st FROM orders', 'at line 1, column 8: syntax error at or near "1st".'],
])('%j is placed', async (sql, message) => {
  expect(await errorOf(sql)).toMatchObject({ code: 'sql_error', message: `Trino SQL error ${message}` });
});

test.each([
  ['SELECT total::int FROM orders', 'CAST(x AS type)'],
  ["SELECT * FROM orders WHERE note ILIKE 'a%'", 'lower(x) LIKE'],
  ['SELECT * FROM orders QUALIFY rank() OVER (ORDER BY total) = 1', 'no QUALIFY'],
  ['SELECT * FROM orders LIMIT 5 OFFSET 10', 'OFFSET skip LIMIT count'],
  ['SELECT * EXCLUDE (note) FROM orders', 'List those you want'],
  ['SELECT status, count(*) FROM orders GROUP BY ALL ORDER BY 1', 'BY 1, 2'],
  ['SELECT all, id FROM orders', '"all"'],
  ['FROM orders', 'Start with SELECT'],
  ['SUMMARIZE orders', 'recall_dataset'],
  ['SELECT day + INTERVAL 7 DAY FROM orders', "INTERVAL '7' DAY"],
  ["SELECT payload ->> 'a' FROM events", 'json_extract_scalar'],
  ['SELECT [1, 2]', 'ARRAY[1, 2]'],
  ["SELECT {'a': 1}", 'ROW(1)'],
  ['SELECT unnest(tags) FROM customers', 'CROSS JOIN UNNEST'],
  ['SELECT a, FROM orders', 'Remove the comma'],
  ['SELECT * FROM orders@3', '"orders@3"'],
  ['SELECT `Order ID` FROM orders', 'not backticks'],
  ['SELECT größe FROM orders', 'double quotes'],
  ['SELECT\u00A01', 'Unicode space'],
  ["SELECT 'open", 'Close the quote'],
  ['SELECT (1', '1 open and 0 close'],
  ['SELECT * FROM order', '"order"'],
  ['SELECT * FROM orders WHERE id = ?', 'Write each value'],
  ['SELECT * FROM orders LIMIT ?', 'Write each value'],
])('%j gets a hint', async (sql, hint) => {
  expect(await errorOf(sql)).toEqual({
    code: 'sql_error',
    message: expect.stringMatching(/^Trino SQL error/),
    hint: expect.stringContaining(hint),
  });
});

test("another dialect's function is given in Trino's spelling", () => {
  expect(hintForFunction('STRFTIME')).toContain('date_format(');
  expect(hintForFunction('constructor')).toBeUndefined();
});
