import { expect, test } from 'vitest';
import { inline } from '../support/agent.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();

const hintOf = async (tool, args) => (await (await server.agent()).failure(tool, args)).hint;

test.each([
  ['derive_dataset', { new_name: 't', sql: 'SELECT 1', key: ['id'] }, /^Pass mode "upsert"/],
  ['update_dataset', { name: 't', key: ['id'] }, /^Say with "where"/],
  ['load_tier', { domain: 'd', into: 'events', rows: [], key: 'id' }, /^It takes/],
  ['forget_dataset', { name: 't', id: 'x' }, /^It takes/],
  ['forget_dataset', { name: 't', idempotencyKey: 'x' }, /^Did you mean "idempotency_key"/],
])('%s with %j is pointed to idempotency_key only if that was meant', async (tool, args, hint) => {
  expect(await hintOf(tool, args)).toMatch(hint);
});

const source = inline([{ n: 1 }]);

test.each([
  ['export_dataset', { name: 't', format: 'csv' }, 'Did you mean "fmt"?'],
  ['query_memory', { query: 'SELECT 1' }, 'Did you mean "sql"?'],
  ['load_tier', { domain: 'd', into: 'events', records: [] }, 'Did you mean "rows"?'],
  ['remember_dataset', { name: 't', records: [] }, 'Put it inside "source": {"source": {"kind": …, "records": …}}.'],
  ['remember_dataset', { name: 't', rows: [] }, '{"source": {"kind": …, "records": …}}'],
  ['remember_dataset', { name: 't', source, format: 'csv' }, '{"source": {"kind": …, "format": …}}'],
  ['remember_dataset', { name: 't', source, delimiter: ';' }, '{"options": {"delimiter": …}}'],
  ['add_messages', { session_id: 's', user_id: 'u', messages: [{ role: 'user', contnt: 'a' }] }, 'mean "content"?'],
  ['remember_dataset', { name: 't', source, mode: 'upsert', key: 'n' }, 'as a list, even of one: "key": ["n"].'],
  ['list_memory', { tags: 'pay' }, '"tags": ["pay"]'],
])('%s with %j is told where and how the argument goes', async (tool, args, hint) => {
  expect(await hintOf(tool, args)).toContain(hint);
});

test.each([
  ['Sales 2024.csv', 'sales_2024_csv'],
  ['2024-Q1', 't_2024_q1'],
  ['Café au lait', 'café_au_lait'],
  ['売上（案）', '売上_案'],
  ['€', 'data'],
])('the bad name %j is answered with one that works', async (name, valid) => {
  const hint = await hintOf('remember_dataset', { name, source });
  expect(hint).toContain(`"${valid}"`);
  expect(hint).not.toContain('takes');
  expect(await (await server.agent()).call('remember_dataset', { name: valid, source })).toMatchObject({ name: valid });
});

test('a bad value is not answered with the list of arguments', async () => {
  expect(await hintOf('inspect_dataset', { name: 't@3' })).toContain('Only SQL names a version');
  expect(await hintOf('forget_dataset', { name: 'hot.events' })).toContain('tier table');
  expect(await hintOf('query_memory', { sql: 'SELECT 1', limit: -1 })).toBe('Correct "limit", and call again.');
});
