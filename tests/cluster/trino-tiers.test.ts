import { randomBytes } from 'node:crypto';
import { createClient } from '@clickhouse/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import { stack } from '../support/backend.ts';
import { useCistern } from '../support/server.ts';
import { askTrino } from '../support/trino.ts';

const reference = `ref_${randomBytes(6).toString('hex')}`;
const SETTINGS = { ...trinoSettings(stack.ports), CISTERN_CLICKHOUSE_SHARED: `${reference},cistern` };
const servers = { trino: useCistern(SETTINGS), duckdb: useCistern({ ...SETTINGS, CISTERN_ENGINE: 'duckdb' }) };
const clickhouse = createClient({ url: SETTINGS.CISTERN_CLICKHOUSE_URL.replace(/\/cistern$/, '') });

beforeAll(async () => {
  for (const query of [
    `CREATE DATABASE ${reference}`,
    `CREATE TABLE ${reference}.rates (code String, n UInt64, rate Decimal(9, 2), day Date) ENGINE = MergeTree ORDER BY code`,
    `INSERT INTO ${reference}.rates SELECT 'EUR', 18446744073709551615, 1.5, '2024-02-29'`,
  ]) {
    await clickhouse.command({ query });
  }
});
afterAll(() => clickhouse.close());

test("Trino pushes the tenant's key down, and keeps to it without the guard", async () => {
  const [agent, other] = [await servers.trino.agent(), await servers.trino.agent()];
  await agent.call('load_tier', { domain: 'd', into: 'events', rows: [{ message: 'mine' }] });
  await other.call('load_tier', { domain: 'd', into: 'events', rows: [{ message: 'theirs' }] });
  const { table_ident: ident } = await agent.remember('t', [{ word: 'mine' }]);
  const key = BigInt(`0x${ident.slice(2, 17)}`);

  const sql = 'SELECT message FROM hot.events JOIN t ON message = word';
  expect(await agent.rows(sql)).toEqual([['mine']]);
  const plan = (await agent.rows(sql, { explain: true, limit: 1000 })).join('\n');
  expect(plan).toMatch(/tier_events.*constraint on \[tenant\]/);

  const user = `q0_read_token_${key}`;
  expect(await askTrino('SELECT message FROM clickhouse.cistern.tier_events', user)).toEqual([['mine']]);
  await expect(askTrino('SELECT message FROM clickhouse.cistern.events', user)).rejects.toThrow('PERMISSION_DENIED');
  const passThrough = "SELECT * FROM TABLE(clickhouse.system.query(query => 'SELECT 1'))";
  await expect(askTrino(passThrough, user)).rejects.toThrow(/PERMISSION_DENIED|FUNCTION_NOT_FOUND/);
});

describe.each(['trino', 'duckdb'])('a ClickHouse database of reference tables on %s', (engine) => {
  test("is discovered and read, and Cistern's own is not", async () => {
    const agent = await servers[engine].agent();
    const { schemas } = await agent.call('discover_reference_data', { search: reference });
    expect(schemas).toMatchObject([{ schema: reference, tables: [{ name: 'rates' }] }]);
    const rows = [['EUR', '18446744073709551615', '1.50', '2024-02-29']];
    expect(await agent.rows(`SELECT * FROM ${reference}.rates WHERE code = 'EUR'`)).toEqual(rows);
    expect(await agent.failure('query_memory', { sql: 'SELECT * FROM cistern.events' })).toMatchObject({
      code: 'not_found',
    });
  });
});
