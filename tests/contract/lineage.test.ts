import { describe, expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();

async function newAgent() {
  const agent = await server.agent();
  return Object.assign(agent, {
    derive: (name, sql, mode = 'create') => agent.call('derive_dataset', { new_name: name, sql, mode }),
    append: (name, x) => agent.remember(name, [{ x }], { mode: 'append' }),
    forget: (name, purge = false) => agent.call('forget_dataset', { name, purge }),
    refresh: (name) => agent.call('refresh_dataset', { name }),
    stale: async () => (await agent.call('list_memory')).datasets.filter(({ stale }) => stale).map(({ name }) => name),
    advice: async (name) => (await agent.call('query_memory', { sql: `SELECT * FROM ${name}` })).warnings.join(),
  });
}

async function withChain() {
  const agent = await newAgent();
  await agent.remember('raw', [{ x: 1 }, { x: 2 }]);
  await agent.derive('clean', 'SELECT x, 0 AS junk FROM raw');
  await agent.derive('rep', 'SELECT sum(x) AS total FROM clean');
  return agent;
}

describe('a replace that reads the dataset itself', () => {
  const dropJunk = (agent) => agent.derive('clean', 'SELECT x FROM clean', 'replace');

  test.each([
    ['once', dropJunk],
    ['at a named version', (agent) => agent.derive('clean', 'SELECT x FROM "clean@1"', 'replace')],
    [
      'by way of a descendant that is then forgotten',
      async (agent) => {
        await agent.derive('draft', 'SELECT x FROM clean');
        await agent.derive('clean', 'SELECT x FROM draft', 'replace');
        await agent.forget('draft');
      },
    ],
    [
      'among other changes',
      async (agent) => {
        await dropJunk(agent);
        await agent.call('update_dataset', { name: 'clean', delete_where: 'x = 1' });
        await agent.remember('clean', [{ x: 1 }], { mode: 'upsert', key: ['x'] });
        await dropJunk(agent);
        await agent.append('clean', 7);
        await agent.call('restore_dataset', { name: 'clean' });
      },
    ],
  ])('keeps its lineage: %s', async (_, change) => {
    const agent = await withChain();
    await change(agent);
    expect(await agent.refresh('rep')).toMatchObject({ refreshed: ['rep'], stale: false });
    await agent.append('raw', 10);
    expect(await agent.stale()).toEqual(['clean', 'rep']);
    for (const force of [false, true]) {
      const error = await agent.failure('refresh_dataset', { name: 'rep', force });
      expect(error).toMatchObject({ code: 'conflict', message: expect.stringContaining('"clean"') });
    }
    expect(await agent.advice('rep')).toMatch(/stale.*cannot be rebuilt.*Derive "clean" again/);
    expect(await agent.advice('rep')).not.toContain('refresh_dataset');

    await agent.derive('clean', 'SELECT x FROM raw', 'replace');
    expect(await agent.advice('rep')).toContain('refresh_dataset');
    await agent.refresh('rep');
    expect([await agent.rows('SELECT * FROM rep'), await agent.stale()]).toEqual([[[13]], []]);
  });

  test('does not make a stale dataset fresh, nor advise the refresh that it rules out', async () => {
    const agent = await withChain();
    await agent.append('raw', 10);
    const reply = await dropJunk(agent);
    expect(reply).toMatchObject({ stale: true, lineage: { parent_versions: { raw: 1 } } });
    expect(reply.warnings.join()).not.toContain('refresh_dataset');
  });

  test('is rebuilt when only another table that it reads has changed', async () => {
    const agent = await withChain();
    await agent.remember('factor', [{ x: 2 }]);
    await agent.derive('clean', 'SELECT c.x * f.x AS x FROM clean c, factor f', 'replace');
    await agent.remember('factor', [{ x: 5 }], { mode: 'replace' });
    expect(await agent.refresh('rep')).toMatchObject({ refreshed: ['clean', 'rep'], stale: false });
    expect(await agent.rows('SELECT * FROM rep')).toEqual([[15]]);
    await agent.append('raw', 10);
    expect(await agent.stale()).toEqual(['clean', 'rep']);
  });
});

describe('rows from a staging table', () => {
  const byAppend = (agent) => agent.derive('ledger', 'SELECT x FROM staging', 'append');
  const byReplace = (agent) =>
    agent.derive('ledger', 'SELECT x FROM ledger UNION ALL SELECT x FROM staging', 'replace');
  const fromRows = (agent) => agent.remember('ledger', [{ x: 1 }]);

  async function withLedger(begin, add) {
    const agent = await newAgent();
    await agent.remember('staging', [{ x: 1 }]);
    await begin(agent);
    await agent.derive('total', 'SELECT sum(x) AS total FROM ledger');
    await add(agent);
    return agent;
  }

  test.each([
    ['rows, by an append', fromRows, byAppend],
    ['rows, by a replace', fromRows, byReplace],
    ['an append', byAppend, byAppend],
  ])('leave a root what began as %s', async (_, begin, add) => {
    const agent = await withLedger(begin, add);
    await agent.call('update_dataset', { name: 'staging', delete_where: 'true' });
    expect(await agent.stale()).toEqual(['total']);
    expect(await agent.forget('staging')).toMatchObject({ dependents: ['ledger'] });
    expect(await agent.refresh('total')).toMatchObject({ refreshed: ['total'], stale: false });
    expect(await agent.rows('SELECT * FROM total')).toEqual([[2]]);
  });

  test('are followed by a derived dataset only until that table is forgotten', async () => {
    const agent = await withLedger(async (agent) => {
      await agent.remember('raw', [{ x: 1 }]);
      await agent.derive('ledger', 'SELECT x FROM raw');
    }, byAppend);
    await agent.append('staging', 5);
    expect(await agent.stale()).toEqual(['ledger', 'total']);
    await agent.forget('staging');
    expect(await agent.refresh('total')).toMatchObject({ refreshed: ['total'], stale: false });
    await agent.append('raw', 5);
    expect(await agent.stale()).toEqual(['ledger', 'total']);
  });
});

describe('after its source has other columns', () => {
  const obstacle = async (sql, before, after) => {
    const agent = await server.agent();
    await agent.remember('raw', [before]);
    await agent.call('derive_dataset', { new_name: 'clean', sql: 'SELECT * FROM raw' });
    await agent.call('derive_dataset', { new_name: 'rep', sql });
    await agent.remember('raw', [after], { mode: 'replace' });
    const said = (await agent.call('inspect_dataset', { name: 'rep' })).cannot_refresh;
    return { said, fails: Boolean((await agent.send('refresh_dataset', { name: 'rep' })).isError) };
  };

  test.each([
    ['an alias', 'SELECT sum(x) AS total FROM clean', { x: 1, total: 2 }, { x: 1 }],
    ['a function', 'SELECT count(*) AS n FROM clean', { x: 1, count: 2 }, { x: 1 }],
  ])('a refresh is advised where the lost name was only %s', async (_, ...scene) => {
    expect(await obstacle(...scene)).toEqual({ said: null, fails: false });
  });

  test.each([
    ['a column', 'SELECT x FROM clean', { x: 1 }, { y: 1 }],
    ['a type', 'SELECT sum(x) AS n FROM clean', { x: 1 }, { x: 'one' }],
    ['a nested field', 'SELECT clean.p.x FROM clean', { p: { x: 1 } }, { p: { y: 1 } }],
    ['a width', 'SELECT * FROM clean UNION ALL SELECT 1', { x: 1 }, { x: 1, y: 2 }],
  ])('none is advised where the SQL needs %s that is gone', async (_, ...scene) => {
    const said = expect.stringContaining('The SQL of "rep" no longer fits the columns of "clean"');
    expect(await obstacle(...scene)).toEqual({ said, fails: true });
  });
});

test('a refresh that failed on the rows is not advised again until they change', async () => {
  const agent = await server.agent();
  const obstacle = async () => (await agent.call('inspect_dataset', { name: 'rep' })).cannot_refresh;
  const types = { x: 'varchar' };
  await agent.remember('raw', [{ x: '1' }], { types });
  await agent.call('derive_dataset', { new_name: 'rep', sql: 'SELECT CAST(x AS integer) AS x FROM raw' });
  await agent.remember('raw', [{ x: 'one' }], { mode: 'append' });
  await agent.failure('refresh_dataset', { name: 'rep' });
  expect(await obstacle()).toContain('has failed on the rows');
  await agent.call('update_dataset', { name: 'raw', delete_where: "x = 'one'" });
  expect(await obstacle()).toBeNull();
});

test.each([
  ['forgotten', (agent) => agent.forget('raw'), /"raw", which was forgotten.*restore_dataset/],
  ['purged', (agent) => agent.forget('raw', true), /"raw", which was forgotten. Derive "clean" again/],
  [
    'without a column',
    (agent) => agent.remember('raw', [{ y: 1 }], { mode: 'replace' }),
    /no longer fits the columns of "raw"/,
  ],
])('no reply advises a refresh from a source that is %s', async (_, change, remedy) => {
  const agent = await withChain();
  await change(agent);
  await agent.failure('refresh_dataset', { name: 'rep' });
  for (const said of [
    await agent.advice('rep'),
    (await agent.call('recall_dataset', { name: 'rep' })).warnings.join(),
    (await agent.call('export_dataset', { name: 'rep' })).warnings.join(),
    (await agent.call('inspect_dataset', { name: 'rep' })).cannot_refresh,
  ]) {
    expect(said).toMatch(remedy);
    expect(said).not.toContain('refresh_dataset');
  }
});
