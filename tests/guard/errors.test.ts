import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { CisternError } from '../../src/common/errors.ts';
import { quoteText } from '../../src/common/sql.ts';
import { explainDuckdbError } from '../../src/workers/process/errors.ts';
import { useGuard } from './support.ts';

const { folder, session } = useGuard();

beforeAll(() => session().run("CREATE VIEW orders AS SELECT 1.5 AS amount, 'paid' AS status"));

async function failure(statement: string, sql?: string) {
  const error = await session()
    .rows(statement)
    .then(
      () => expect.unreachable(statement),
      (cause) => cause,
    );
  return explainDuckdbError(error, { sql, hide: [folder()] }).toJSON();
}

const wide = 'amount, '.repeat(30);

test.each([
  ['SELECT amout FROM orders', ' at line 1, column 8: no column "amout"; did you mean "amount"?', 'DESCRIBE'],
  ["SELECT 1,\r\n\t'😀漢é', o.nope FROM orders o", ' at line 2, column 9: no column "nope" in "o".', 'DESCRIBE'],
  [`SELECT ${wide}zzz, ${wide}1 FROM orders`, ' at line 1, column 248: no column "zzz".', 'DESCRIBE'],
  ['FROM orders WHERE status = "paid"', ' at line 1, column 28: no column "paid".', "'single quotes'"],
  ['SELECT orders.amount FROM orders o', ' at line 1, column 8: no table or alias "orders" in FROM.', '"o"'],
  ['FROM duckdb_table', ' at line 1, column 6: no table "duckdb_table".', 'list_memory'],
  ['SELECT uppr(status) FROM orders', ' at line 1, column 8: no function "uppr"; did you mean "upper"?', 'built-in'],
  ['SELECT versio()', ' at line 1, column 8: no function "versio".', 'built-in'],
  ['SELECT st_area(1)', ': no function "st_area".', 'built-in'],
  ['SELECT approx_distinct(1)', ' at line 1, column 8: no function "approx_distinct".', 'approx_count_distinct'],
  ["SELECT date_add('day', 1, now())", ' at line 1, column 8: "date_add" does not take these arguments.', 'INTERVAL'],
  ['SELECT sum(status) FROM orders', ' at line 1, column 8: "sum" does not take (VARCHAR).', 'sum(arg DECIMAL)'],
  ["SELECT 'a' + 'b'", ' at line 1, column 12: "+" does not take (VARCHAR, VARCHAR).', '||'],
  ["SELECT 'a'::INT", " at line 1, column 11: Could not convert string 'a' to INT32.", 'TRY_CAST'],
  ['SELECT 1 // 0', ': Division by zero in expression (1 // 0).', 'nullif'],
  ["SELECT error('INTERRUPT Error: No space left')", ': INTERRUPT Error: No space left.', 'DuckDB SQL'],
])('explains %j', async (sql, message, hint) => {
  expect(await failure(sql, sql)).toEqual({
    code: 'sql_error',
    message: `DuckDB SQL error${message}`,
    hint: expect.stringContaining(hint),
  });
});

test('a wrapped query shows neither the wrapper nor a wrong position', async () => {
  const sql = `SELECT ${wide}status::INT, ${wide}1 FROM orders`;
  const wrapped = `COPY (FROM query(${quoteText(sql)})) TO ${quoteText(join(folder(), 'out.csv'))}`;
  expect((await failure(wrapped, sql)).message).toMatch(
    /^DuckDB SQL error: Could not convert string 'paid' to INT32[\w ]*\.$/,
  );
});

test('a shadowed `user` macro reads as a missing column', async () => {
  await session().run('CREATE OR REPLACE MACRO "user"(x) AS x');
  const sql = 'SELECT user FROM orders';
  expect((await failure(sql, sql)).message).toBe('DuckDB SQL error: no column "user".');
});

test.each([
  ['read_parquet(FILE)', 'this is not a Parquet file', 'No magic bytes found at end of file <file>.'],
  ['read_json(FILE)', '{"a": 1}\n{"a" 2}', 'Malformed JSON'],
  ["read_csv(FILE, columns = {a: 'INT'}, auto_detect = false)", '1\nx\n', 'Line: 2. Error when converting column "a"'],
])('a bad file for %s is bad_data without its path', async (reader, content, message) => {
  const path = join(folder(), 'my upload');
  await writeFile(path, content);
  const error = await failure(`FROM ${reader.replace('FILE', quoteText(path))}`);
  expect(error).toMatchObject({ code: 'bad_data', message: expect.stringContaining(message) });
  expect(error.message).not.toMatch(/cistern-test|upload|read_|=|Possible/);
});

test.each([
  ["Out of Memory Error: failed to allocate\n* SET memory_limit='...GB'", 'limit_exceeded', 'more memory'],
  [
    "Out of Memory Error: failed to offload data block\nthe 'max_temp_directory_size' setting",
    'limit_exceeded',
    'disk',
  ],
  ['INTERRUPT Error: Interrupted!', 'cancelled', 'cancelled'],
  ['IO Error: Could not write file "/data/x": No space left on device', 'unavailable', 'disk is full'],
  ['IO Error: No files found that match the pattern "/data/x"', 'unavailable', 'could not read'],
  ['Permission Error: Cannot access file "/data/x"', 'internal', 'unexpected'],
  ['INTERNAL Error: Assertion in /data/x', 'internal', 'unexpected'],
  ['FATAL Error: database has been invalidated', 'internal', 'unexpected'],
  ["ENOENT: no such file, open '/data/x'", 'internal', 'unexpected'],
])('classifies %j', (text, code, message) => {
  for (const sql of ['SELECT 1', undefined]) {
    const error = explainDuckdbError(new Error(text), { sql, hide: [] });
    expect(error.toJSON()).toMatchObject({ code, message: expect.stringContaining(message) });
    expect(JSON.stringify(error)).not.toMatch(/\/data|SET|setting/);
  }
});

test('a CisternError passes through', () => {
  const error = new CisternError('not_found', 'No dataset.', 'List them.');
  expect(explainDuckdbError(error, { hide: [] })).toBe(error);
});
