import { beforeAll, expect, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import type { Agent } from '../support/agent.ts';
import { stack } from '../support/backend.ts';
import { useCistern } from '../support/server.ts';
import { askTrino } from '../support/trino.ts';

const server = useCistern(trinoSettings(stack.ports));
let agent: Agent;
beforeAll(async () => {
  agent = await server.agent();
});

const shown = ({ columns, column_types: types, rows }) => ({ columns, types, rows });
const query = async (sql) => shown(await agent.call('query_memory', { sql }));
/** A recall is answered by DuckDB. */
const recall = async (name) => shown(await agent.call('recall_dataset', { name }));

test.each([
  [
    'paths',
    { 'user.name': 1, user: { name: 2, 'a.b': 3, a: { b: 4 } }, l: [5], 'l.element': 6 },
    '"user.name", "user".name, "user"."a.b", "user".a.b, l[1], "L.element"',
  ],
  [
    'hidden',
    { $PATH: 1, $file_modified_time: 2, $price: 3, id: { $oid: 4 }, İl: 5, r: { İl: 6 } },
    '"$path", t."$file_modified_time", "$price", id."$oid", "İl", r."İl"',
  ],
  ['folded', { I: 1, ı: 2, r: [{ s: 3, ſ: 4 }], σ: 5, ς: 6 }, 'i, "ı", r[1].s, r[1]."ſ", "σ", "ς"'],
])('the names of %s read the same on both engines, and each finds its own column', async (name, record, selected) => {
  await agent.remember(name, [record]);
  const stored = await recall(name);
  expect(stored.columns).toEqual(Object.keys(record));
  expect(await query(`SELECT * FROM ${name}`)).toEqual(stored);
  expect(await agent.rows(`SELECT ${selected} FROM ${name} t`)).toEqual([[1, 2, 3, 4, 5, 6]]);
  await agent.call('derive_dataset', { new_name: `${name}_again`, sql: `SELECT * FROM ${name}` });
  expect(await recall(`${name}_again`)).toEqual(stored);
});

test('so does a name that an append adds, in every version, beside a table that has it harmlessly', async () => {
  await agent.remember('grown', [{ user: { name: 'a' } }]);
  await agent.remember('grown', [{ 'user.name': 'b' }], { mode: 'append' });
  await agent.remember('flat', [{ 'user.name': 'b', n: 7 }]);
  expect(await agent.rows('SELECT n FROM grown JOIN flat USING ("user.name")')).toEqual([[7]]);
  expect(await agent.rows('SELECT "user".name FROM "grown@1"')).toEqual([['a']]);
  const { bytes } = await agent.download({ sql: 'SELECT "user.name" FROM grown ORDER BY 1 LIMIT 1', fmt: 'csv' });
  expect(String(bytes).trim().split(/\r?\n/)).toEqual(['user.name', 'b']);
});

test("a column called $path opens no other table's hidden one, and errors use the caller's names", async () => {
  await agent.remember('own', [{ $path: 'mine' }]);
  await agent.remember('plain', [{ n: 1 }]);
  expect(await agent.failure('query_memory', { sql: 'SELECT "$path" FROM plain' })).toMatchObject({
    code: 'sql_refused',
  });
  const { message } = await agent.failure('query_memory', { sql: 'SELECT "$path", plain."$path" FROM own, plain' });
  expect(message).toContain('line 1, column 17: no column "plain.$path"');
});

test('an outside reader can open such a table too', async () => {
  const record = { 'user.name': 1, user: { name: 2 }, 'user.id': 3, $path: 4 };
  const { table_ident: table } = await agent.remember('open', [record]);
  const sql = `SELECT user_name_1, "user".name, "user.id", _path_5 FROM cistern.${table}`;
  expect(await askTrino(sql)).toEqual([[1, 2, 3, 4]]);
});
