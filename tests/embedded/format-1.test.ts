import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { commandJson } from '../support/backup.ts';
import { KEEP_ALL, unpackFormat1 } from '../support/format-1.ts';
import { environment, startCistern } from '../support/server.ts';

describe.each(['data folder', 'backup'])('a %s of format 1', (kind) => {
  const held = {};
  const call = (tool, args?) => held.agent.call(tool, args);
  const rows = (sql) => held.agent.rows(sql);

  beforeAll(async () => {
    held.root = await unpackFormat1();
    const dataDir = join(held.root, kind === 'backup' ? 'restored' : 'data');
    if (kind === 'backup') {
      await commandJson(environment(dataDir, KEEP_ALL), ['restore', '--from', join(held.root, 'backup')]);
    }
    held.server = await startCistern({ ...KEEP_ALL, CISTERN_DATA_DIR: dataDir });
    held.agent = await held.server.agent('default');
  });
  afterAll(async () => {
    await held.server?.close();
    await rm(held.root, { recursive: true, force: true });
  });

  test('has every version, tier row and label', async () => {
    expect((await rows('SELECT x FROM raw')).flat()).toEqual([1, 2, 4]);
    expect((await rows('SELECT junk FROM "clean@1"')).flat()).toEqual(['a', 'b']);
    expect(await call('inspect_dataset', { name: 'raw' })).toMatchObject({ description: 'Readings', tags: ['lab'] });
    const tables = ['hot.events', 'hot.cases', 'hot.messages', 'warm.records', 'graph.entities', 'graph.edges'];
    const counts = tables.map((table) => `(SELECT count(*) FROM ${table})`);
    expect(await rows(`SELECT ${counts.join()}`)).toEqual([[1, 2, 1, 5, 1, 1]]);
  });

  test('answers a retry from its receipt', async () => {
    const args = { mode: 'append', idempotency_key: 'third-reading' };
    expect(await held.agent.remember('raw', [{ x: 4, junk: 'c' }], args)).toMatchObject({ version: 2, row_count: 3 });
    expect(await rows('SELECT count(*) FROM raw')).toEqual([[3]]);
  });

  test('is stale behind a replace that read the dataset itself', async () => {
    expect(await call('inspect_dataset', { name: 'rep' })).toMatchObject({ stale: true });
  });

  test('refreshes a chain that a forgotten staging table had jammed, and restores that table', async () => {
    await call('refresh_dataset', { name: 'total' });
    expect(await rows('FROM total')).toEqual([[15]]);
    await call('restore_dataset', { name: 'staging' });
    expect(await rows('FROM staging')).toEqual([[5]]);
  });

  test('has one current fact under keys that differ by case, for each user', async () => {
    const current = await rows(
      "SELECT body FROM warm.records WHERE fact_key != '' AND superseded_at IS NULL ORDER BY 1",
    );
    expect(current.flat()).toEqual(['Prefers the aisle', 'Prefers the front']);
  });

  test('keeps its audit record, without ids or values', async () => {
    const { calls } = await call('read_audit', { limit: 1000 });
    expect(calls.filter(({ tool }) => tool === 'add_memory')).toHaveLength(3);
    expect(JSON.stringify(calls)).not.toMatch(/quokka|7731558|seat/i);
  });

  test('does not replay the receipt of a dataset that is purged afterwards', async () => {
    await call('forget_dataset', { name: 'high_pay', purge: true });
    const sql = 'select * from payroll where pay > 7731558';
    const retry = { new_name: 'high_pay', sql, description: 'Zebrafinch list', idempotency_key: 'high-pay' };
    expect(JSON.stringify(await held.agent.send('derive_dataset', retry))).not.toMatch(/Zebrafinch|7731558/);
    expect(await held.agent.failure('inspect_dataset', { name: 'high_pay' })).toMatchObject({ code: 'not_found' });
  });
});
