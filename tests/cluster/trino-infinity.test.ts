import { beforeAll, expect, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import type { Agent } from '../support/agent.ts';
import { stack } from '../support/backend.ts';
import { useCistern } from '../support/server.ts';

const trino = useCistern(trinoSettings(stack.ports));
const duckdb = useCistern({ ...trinoSettings(stack.ports), CISTERN_ENGINE: 'duckdb' });
let agent: Agent;
let twin: Agent;

const TABLES = {
  plain: 'i, d::DATE AS d, d::TIMESTAMP AS ts',
  zoned: 'i, d::TIMESTAMPTZ AS z',
  nested: 'i, {a: [d::TIMESTAMPTZ], m: MAP {d::DATE: d::TIMESTAMP}} AS n',
};

beforeAll(async () => {
  agent = await trino.agent();
  twin = await duckdb.agent(agent.tenant);
  for (const [name, selected] of Object.entries(TABLES)) {
    const sql = `SELECT ${selected} FROM (VALUES (1, '-infinity'), (2, '2024-01-02'), (3, 'infinity')) v(i, d)`;
    await twin.call('derive_dataset', { new_name: name, sql });
  }
});

test.each([
  'SELECT * FROM plain ORDER BY i',
  'SELECT * FROM zoned ORDER BY i',
  'SELECT * FROM nested ORDER BY i',
  `SELECT ts + INTERVAL '1' DAY AS a, CAST(d AS timestamp) AS b, CAST(ts AS date) AS c, z > ts - INTERVAL '1' DAY AND i = 2 AS e, z
   FROM plain JOIN zoned USING (i) ORDER BY d`,
])('previews, derives and exports agree with DuckDB: %s', async (sql) => {
  const expected = await twin.rows(sql);
  expect(JSON.stringify(expected)).toMatch(/"-Infinity".*"Infinity"/);
  expect(await agent.rows(sql)).toEqual(expected);
  await agent.call('derive_dataset', { new_name: 'again', sql, mode: 'replace' });
  expect(await twin.rows('FROM again')).toEqual(expected);
  const [got, wanted] = await Promise.all([agent, twin].map((one) => one.download({ sql, fmt: 'csv' })));
  expect(String(got.bytes)).toBe(String(wanted.bytes));
});

test('an infinity in files that Trino wrote is one too', async () => {
  await agent.call('derive_dataset', { new_name: 'passed', sql: 'SELECT * FROM plain' });
  expect(await agent.rows(`SELECT max(d + INTERVAL '1' DAY), min(ts) FROM passed`)).toEqual([
    ['Infinity', '-Infinity'],
  ]);
});

test('the last finite times stay finite', async () => {
  const sql = `SELECT DATE '5881580-07-10' AS d, TIMESTAMP '294247-01-10 04:00:54.775806' AS ts`;
  await twin.call('derive_dataset', { new_name: 'last', sql });
  expect(await agent.rows('SELECT d, ts FROM last')).toEqual([['+5881580-07-10', '+294247-01-10T04:00:54.775806']]);
});
