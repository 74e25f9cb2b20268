import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useTrinoGuard } from '../support.ts';

const { errorOf, tablesOf } = useTrinoGuard();

const RUNS = { seed: 434, numRuns: 80 };

/** Every clause of Trino's grammar that can hold a query, with `%` in its place. */
const HOLDERS = [
  'SELECT * FROM (%)',
  'SELECT (%)',
  'SELECT 1 WHERE NOT EXISTS (%)',
  'SELECT 1 WHERE 1 = ANY (%)',
  'SELECT 1 GROUP BY (%)',
  'SELECT 1 HAVING 1 IN (%)',
  'SELECT 1 ORDER BY (%)',
  'SELECT count(*) FILTER (WHERE (%))',
  'SELECT max(1) OVER (ORDER BY 1 RANGE (%) PRECEDING)',
  'SELECT 1 WINDOW w AS (PARTITION BY (%))',
  "SELECT listagg('a') WITHIN GROUP (ORDER BY (%))",
  'SELECT transform(ARRAY[1], y -> CAST(ROW((%)) AS ROW(a int)).a)',
  "SELECT json_value('1', 'lax $' PASSING (%) AS p)",
  'SELECT (%).*',
  'VALUES 1, (%)',
  'SELECT 1 EXCEPT SELECT * FROM LATERAL (%)',
  'SELECT * FROM UNNEST((%)) WITH ORDINALITY',
  'SELECT * FROM (VALUES 1) a JOIN (VALUES 1) b ON a.x = (%)',
  'SELECT * FROM (VALUES 1) TABLESAMPLE SYSTEM ((%))',
  'SELECT * FROM (VALUES 1) MATCH_RECOGNIZE (MEASURES (%) AS m PATTERN (p) DEFINE p AS true)',
  'WITH unused AS (%) SELECT 1',
  'WITH RECURSIVE t_other(x) AS (SELECT 1), secrets(x) AS (SELECT 1) SELECT (%)',
];

const holders = fc.array(fc.constantFrom(...HOLDERS), { maxLength: 3 });
const bury = (query, layers) => layers.reduce((inner, holder) => holder.replace('%', () => inner), query);

const gap = fc.constantFrom(' ', '\n', '/* 😀 */', "-- '\r", '/*"*/');
const anyCase = (word) => fc.mixedCase(fc.constant(word)).chain((cased) => fc.constantFrom(cased, `"${cased}"`));
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));

test('a dataset is found under any clauses', async () => {
  for (const holder of HOLDERS) expect(await tablesOf(bury('TABLE mine', [holder])), holder).toEqual(['mine']);
  await fc.assert(
    fc.asyncProperty(joined('SELECT 1 FROM', gap, anyCase('mine')), holders, async (query, layers) => {
      expect(await tablesOf(bury(query, layers))).toEqual(['mine']);
    }),
    RUNS,
  );
});

test('nothing forbidden passes under any clauses', async () => {
  const forbidden = fc.oneof(
    joined(fc.constantFrom('TABLE', 'SELECT 1 FROM'), gap, anyCase('t_other'), gap, '.', gap, anyCase('secrets')),
    joined('SELECT', gap, anyCase('version'), gap, '()'),
    joined('SELECT', gap, fc.mixedCase(fc.constantFrom('current_user', '"$path"', '"$current_user"()'))),
    joined('SELECT 1 FROM', gap, fc.constantFrom('"mine$files"', 'mine FOR VERSION AS OF 1', 'TABLE(sequence(1, 2))')),
  );
  await fc.assert(
    fc.asyncProperty(forbidden, holders, async (query, layers) => {
      expect(await errorOf(bury(query, layers))).toMatchObject({ code: 'sql_refused' });
    }),
    RUNS,
  );
});

test('a jumble of tokens is answered, and never with a crash', async () => {
  const pieces = 'SELECT FROM WITH TABLE AS JOIN ON a "b" 1 1x ( ) [ , . * ; ? \' " ` $ /* */ -- \n 😀 \\'.split(' ');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), async (jumble) => {
      expect([undefined, 'sql_error', 'sql_refused']).toContain((await errorOf(`SELECT ${jumble.join(' ')}`))?.code);
    }),
    RUNS,
  );
});
