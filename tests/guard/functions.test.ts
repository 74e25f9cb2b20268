import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { quoteName } from '../../src/common/sql.ts';
import { GENERATORS, refusalOfFunction } from '../../src/guard/functions.ts';
import { useGuard } from './support.ts';

const { errorOf, factsOf, session } = useGuard();

async function builtIns(condition: string, column = 'lower(function_name)') {
  const rows = await session().rows(`SELECT DISTINCT lower(function_name), ${column} FROM duckdb_functions()
    WHERE ${condition} AND NOT regexp_matches(function_name, '^(icu_)?collate_|^IS ') ORDER BY ALL`);
  return rows.map((row) => row.map(String));
}

const allowed = (functions) => functions.filter(([name]) => refusalOfFunction(name) === undefined);
const namesOf = (functions) => functions.map(([name]) => name);

// When an upgrade fails this, refuse each new function in src/guard/functions.ts or, if harmless, list it.
test('every function that callers can reach is on the list of harmless ones', async () => {
  const harmless = readFileSync(new URL('harmless-functions.txt', import.meta.url), 'utf8').split(/\s+/);
  const reachable = allowed(await builtIns("function_type NOT IN ('table', 'table_macro', 'pragma')"));
  expect(reachable.length).toBeGreaterThan(500);
  expect(namesOf(reachable).filter((name) => !harmless.includes(name))).toEqual([]);
});

test('no allowed macro reaches a table or a refused function, or hides a volatile one', async () => {
  const macros = allowed(await builtIns("function_type = 'macro'", 'macro_definition'));
  expect(namesOf(macros)).toEqual(expect.arrayContaining(['list_sum', 'ago']));
  for (const [name, body] of macros) {
    const facts = await factsOf(`SELECT ${body}`);
    expect([name, facts.syntaxError, facts.tables, await errorOf(`SELECT ${body}`)]).toEqual([
      name,
      undefined,
      [],
      undefined,
    ]);
    if (facts.volatile) expect((await factsOf(`SELECT ${quoteName(name)}()`)).volatile, name).toBe(true);
  }
});

test('what DuckDB calls unstable is refused or volatile', async () => {
  // error() is marked so only to keep the optimizer from running it early.
  const unstable = namesOf(allowed(await builtIns("stability <> 'CONSISTENT' AND function_name <> 'error'")));
  expect(unstable).toEqual(expect.arrayContaining(['random', 'now']));
  for (const name of unstable) {
    expect((await factsOf(`SELECT ${quoteName(name)}()`)).volatile, name).toBe(true);
  }
});

test('generators are the only table functions', async () => {
  const accepted = [];
  for (const [name] of await builtIns("function_type IN ('table', 'table_macro')")) {
    if (!(await errorOf(`FROM ${quoteName(name)}()`))) accepted.push(name);
  }
  expect(accepted).toContain('range');
  expect(accepted).toEqual(GENERATORS.duckdb.toSorted());
});

test('every catalog view that a bare name finds is refused', async () => {
  const views = await session().rows("SELECT view_name FROM duckdb_views() WHERE schema_name <> 'information_schema'");
  expect(views.length).toBeGreaterThan(30);
  for (const [view] of views) expect((await errorOf(`FROM ${view}`))?.code, String(view)).toBe('sql_refused');
  await expect(session().rows('FROM schemata')).rejects.toThrow('does not exist');
});
