import { expect, test } from 'vitest';
import { upTo } from '../support/datasets.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const outcomesOf = async (calls) => (await Promise.allSettled(calls)).map(({ reason }) => reason?.code ?? 'done');

test('100 parallel calls from five tenants each get their own answer', async () => {
  const agents = await Promise.all(upTo(5).map(() => server.agent()));
  await Promise.all(agents.map((agent) => agent.remember('t', [{ who: agent.tenant }])));
  const ways = [
    (agent, sql) => agent.rows(sql),
    (agent, sql) => agent.rows(`select * from (${sql}) as inner_query`),
    async (agent, sql, n) => {
      await agent.call('derive_dataset', { new_name: `d${n}`, sql });
      return (await agent.call('recall_dataset', { name: `d${n}` })).rows;
    },
    async (agent, sql) => JSON.parse((await agent.download({ sql, fmt: 'json' })).bytes).map(Object.values),
  ];
  const answers = upTo(100).map((n) => ways[n % 4](agents[n % 5], `select who, ${n} as n from t`, n));
  expect(await Promise.all(answers)).toEqual(upTo(100).map((n) => [[agents[n % 5].tenant, n]]));
});

test('of 20 racing creates one wins', async () => {
  const agent = await server.agent();
  const outcomes = await outcomesOf(upTo(20).map((n) => agent.remember('t', [{ n }])));
  expect(outcomes.toSorted()).toEqual([...Array(19).fill('already_exists'), 'done']);
  expect(await agent.rows('select n from t')).toEqual([[outcomes.indexOf('done') + 1]]);
});

test('20 racing appends all land, each as its own version', async () => {
  const agent = await server.agent();
  const replies = await Promise.all(upTo(20).map((n) => agent.remember('t', [{ n }], { mode: 'append' })));
  expect(replies.map(({ version }) => version).sort((a, b) => a - b)).toEqual(upTo(20));
  for (const { version, row_count } of replies) expect(row_count).toBe(version);
  expect((await agent.rows('select n from t order by n')).flat()).toEqual(upTo(20));
});

test('racing appends that add and widen columns keep every value in its column', async () => {
  const agent = await server.agent();
  const records = upTo(8).map((n) => ({ n: n % 2 ? n : n + 0.5, [`c${n}`]: n }));
  await Promise.all(records.map((record) => agent.remember('t', [record], { mode: 'append' })));
  const { columns, rows } = await agent.call('query_memory', { sql: 'select * from t order by n' });
  const entries = rows.map((row) => row.map((value, index) => [columns[index], value]));
  expect(entries.map((row) => Object.fromEntries(row.filter(([, value]) => value !== null)))).toEqual(records);
});

test('racing rewrites of a dataset from itself lose no change', async () => {
  const agent = await server.agent();
  await agent.remember('t', [{ n: 0 }]);
  const increment = { new_name: 't', mode: 'replace', sql: 'select n + 1 as n from t' };
  await Promise.all(upTo(8).map(() => agent.call('derive_dataset', increment)));
  expect(await agent.rows('select n from t')).toEqual([[8]]);
});

test('a query sees one whole version while replaces go on', async () => {
  const agent = await server.agent();
  const replace = (n) => agent.remember('t', Array(n).fill({ n }), { mode: 'replace' });
  await replace(1);
  const sql = 'select min(n), max(n), (select count(*) from t) from t';
  const rounds = await Promise.all(upTo(10).map((n) => Promise.all([replace(n), agent.rows(sql)])));
  for (const [, [[min, max, count]]] of rounds) expect([max, count]).toEqual([min, min]);
});

test.each([1, 6])('of racing uses of one upload for %i datasets, one wins', async (names) => {
  const agent = await server.agent();
  const source = await agent.upload('n\n1\n');
  const uses = upTo(6).map((n) => agent.call('remember_dataset', { name: `t${n % names}`, mode: 'append', source }));
  expect((await outcomesOf(uses)).sort()).toEqual(['done', ...Array(5).fill('not_found')]);
  expect((await agent.call('list_memory')).datasets).toMatchObject([{ row_count: 1 }]);
});

test('appends that race a purge leave a dataset that reads whole', async () => {
  const agent = await server.agent();
  const append = (n) => agent.remember('t', [{ n }], { mode: 'append' });
  await append(0);
  const purge = () => agent.call('forget_dataset', { name: 't', purge: true });
  await Promise.all(upTo(9).map((n) => (n === 4 ? purge() : append(n))));
  const { row_count, version } = await append(10);
  expect(row_count).toBe(version);
  expect(await agent.rows('select count(distinct n), count(case when n = 0 then 1 end) from t')).toEqual([
    [version, 0],
  ]);
});
