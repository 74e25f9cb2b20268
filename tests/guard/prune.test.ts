import { expect, onTestFinished, test } from 'vitest';
import { filesMeeting } from '../../src/catalog/prune.ts';
import { readDuckdbFacts } from '../../src/guard/duckdb/read-facts.ts';
import { conditionsOn } from '../../src/guard/facts.ts';
import { scanTable } from '../../src/relations/scan.ts';
import { writeTable } from '../../src/relations/write.ts';
import { parseType } from '../../src/schema/parse-type.ts';
import { duckdbType } from '../../src/schema/types.ts';
import { openWorkspace } from '../support/workspace.ts';

const LONG = 'a'.repeat(16);
const NUMBERS = ['1', '-1', '0', '1.5', '1.50', '1.505', '2e0', '3000000000', "'2'"];
const TIMES = [
  "'2024-01-02'",
  "DATE '2024-01-02'",
  "DATE '2024-01-02 10:00:00'",
  "'2024-01-02 00:00:00.5'",
  "TIMESTAMP '2024-01-02 10:00:00'",
  "CAST('2024-01-01 23:59:59.9' AS TIMESTAMP(0))",
  "'2024-01-02T00:00:00Z'",
  "'2024-01-02 02:00:00+02'",
];

/** A type, the one value of each file, and constants to compare it with. */
test.each([
  ['integer', ['-1', '1', '2'], NUMBERS],
  ['bigint', ['0', '2', '3000000000'], NUMBERS],
  ['decimal(12,2)', ['-1', '1.5', '1.51'], NUMBERS],
  ['double', ['-0.0', '1.505', 'NaN', 'inf'], NUMBERS],
  [
    'varchar',
    ['', 'b', `${LONG}b`, `${LONG}d`, '\uffff', '😀'],
    ["''", "'b'", `'${LONG}c'`, `'${LONG}'`, "'😀'", "'B' COLLATE nocase"],
  ],
  ['date', ['2024-01-01', '2024-01-02', '2024-01-03', 'infinity'], TIMES],
  ['timestamp', ['2024-01-01 23:59:59.9', '2024-01-02', '2024-01-02 10:00:00'], TIMES],
  ['timestamptz', ['2024-01-01 23:59:59.9', '2024-01-02', '2024-01-02 10:00:00'], TIMES],
])('no file of %s that holds a match is left out', async (name, values, constants) => {
  const workspace = await openWorkspace();
  onTestFinished(() => workspace.close());
  const type = parseType(name);
  const tables = [];
  for (const value of [...values.map((text) => `'${text}'`), 'NULL']) {
    const columns = [{ name: 'x', type, sql: `CAST(${value} AS ${duckdbType(type)})` }];
    tables.push(await writeTable(workspace, { from: 'range(1)', columns, warnings: [] }));
  }
  const [{ columns }, files] = [tables[0], tables.flatMap((table) => table.files)];
  const conditions = constants.flatMap((constant) => [
    ...['=', '<', '<=', '>', '>='].map((operator) => `x ${operator} ${constant}`),
    `${constant} < x`,
    `x BETWEEN ${constant} AND ${constant}`,
    `x NOT BETWEEN ${constant} AND ${constant}`,
    `x IN (${constant}, ${constant})`,
  ]);
  const scan = scanTable({ columns, paths: files.map(({ path }) => path) });
  const matches = await workspace.session.rows(`SELECT ${conditions.join(', ')} FROM ${scan}`);
  let leftOut = 0;
  for (const [index, condition] of conditions.entries()) {
    const { needs } = await readDuckdbFacts(workspace.session, `SELECT 1 FROM t WHERE ${condition}`);
    const kept = filesMeeting(conditionsOn(needs, 't'), columns, files);
    expect(kept, condition).toEqual(expect.arrayContaining(files.filter((_, at) => matches[at][index])));
    leftOut += files.length - kept.length;
  }
  expect(leftOut).toBeGreaterThan(conditions.length / 2);
});

test.each([
  'WITH t AS (SELECT 1 AS x) SELECT * FROM t WHERE x = 1',
  'SELECT * FROM t WHERE x = 1 UNION ALL SELECT * FROM t',
  'SELECT * FROM u LEFT JOIN t ON true WHERE x = 1',
  'SELECT * FROM t AS renamed(y, x) WHERE x = 1',
  'SELECT * FROM (SELECT -x AS x FROM t) WHERE x = 1',
])('%s needs every file', async (sql) => {
  const workspace = await openWorkspace();
  onTestFinished(() => workspace.close());
  expect(conditionsOn((await readDuckdbFacts(workspace.session, sql)).needs, 't')).toEqual([]);
});
