import { describe, expect, test } from 'vitest';
import { conditionByKey, conditionByValues, keyCandidates } from '../../src/console/pages/datasets/edit/condition.ts';
import { useTrinoGuard } from '../guard/support.ts';
import { columnsOf, csv } from '../support/datasets.ts';
import { useCistern } from '../support/server.ts';
import { button, cellsOf, expectNoSidewaysScroll, link, PHONE, see, tabTo, useBrowser } from './support/browser.ts';

const server = useCistern();
const browser = useBrowser();

const PEOPLE = 'id,name,born\n1,Ada,1990-01-05\n2,Bob,\n3,Cy,1985-03-04';

async function withTable(data, types = {}) {
  const { agent, visit } = await browser.newTenant(server);
  await agent.call('remember_dataset', { name: 't', source: csv(data), types });
  const stored = async (name = 't') => (await agent.call('recall_dataset', { name })).rows;
  return { agent, visit, stored };
}

const cell = (page, column, row) => page.getByTitle(`Edit ${column} in row ${row}`);
const valueBox = (page) => page.getByRole('textbox', { name: 'Value' });

/** Waits until the edit is stored and its dialog has gone. */
async function submit(page, verb) {
  await button(page.getByRole('dialog'), verb).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

test('cells take text, dates, empty text and null, and the keyboard alone edits and undoes', async () => {
  const { agent, visit, stored } = await withTable(PEOPLE);
  const page = await visit('datasets/t');
  const { keyboard } = page;
  const enter = async (text) => {
    await keyboard.press('Enter');
    await valueBox(page).waitFor();
    await keyboard.insertText(text);
    await keyboard.press('Enter');
  };
  await button(page, 'Edit rows').press('Enter');
  await tabTo(page, page.getByLabel('Pick row 1'));
  for (const key of ['ArrowRight', 'ArrowDown', 'ArrowRight']) await keyboard.press(key);
  await enter("O'Brien' || id --");
  await see(page.getByRole('table'), "O'Brien' || id --");
  await keyboard.press('ArrowRight');
  await enter('soon');
  await see(page.getByRole('alert'), '"soon" does not fit date');
  await valueBox(page).fill('2001-02-03');
  await keyboard.press('Enter');
  await see(page.getByRole('table'), '2001-02-03');

  await cell(page, 'name', 1).click();
  await valueBox(page).fill('');
  await submit(page, 'Save');
  await cell(page, 'name', 3).click();
  await page.getByLabel('No value (null)').check();
  await submit(page, 'Save');
  expect(await stored()).toEqual([
    [1, '', '1990-01-05'],
    [2, "O'Brien' || id --", '2001-02-03'],
    [3, null, '1985-03-04'],
  ]);
  expect((await agent.call('inspect_dataset', { name: 't' })).versions.at(-1).action).toBe(
    `set name = NULL where "id" = 3 AND "name" = 'Cy' (expecting 1 row)`,
  );
  await button(page, 'Undo').press('Enter');
  await see(page, 'Undone');
  expect((await stored())[2]).toEqual([3, 'Cy', '1985-03-04']);
});

test('identical rows change only with consent, and the writes of others are not overrun', async () => {
  const { agent, visit, stored } = await withTable('k,v\na,1\na,1\nb,\nc,3\nd,4');
  const page = await visit('datasets/t', PHONE);
  await button(page, 'Edit rows').click();
  await cell(page, 'v', 1).click();
  await valueBox(page).fill('2');
  await see(page, 'You picked 1 row, but 2 match');
  expect(await button(page, 'Save').isDisabled()).toBe(true);
  await page.getByLabel('Change all 2 rows').check();
  await submit(page, 'Save');
  await expect.poll(() => cellsOf(page, 'Preview')).toContainEqual(['', 'a', '2']);
  await expectNoSidewaysScroll(page);

  for (const row of [1, 3]) await page.getByLabel(`Pick row ${row}`).check();
  await button(page, 'Delete 2 rows').click();
  await page.getByLabel('Delete all 3 rows').check();
  await submit(page, 'Delete');
  expect((await stored()).flat()).toEqual(['c', 3, 'd', 4]);

  await expect.poll(() => cellsOf(page, 'Preview')).toHaveLength(2);
  await page.getByLabel('Pick row 1').check();
  await button(page, 'Delete 1 row').click();
  await button(page, 'Delete').waitFor();
  await agent.remember('t', [{ k: 'c', v: 9 }], { mode: 'append' });
  await button(page, 'Delete').click();
  await see(page.getByRole('alert'), 'Nothing was changed');
  await button(page, 'Close').click();
  await button(page, 'Undo').click();
  await see(page.getByRole('alert'), 'has changed again');
  expect((await stored()).flat()).toEqual(['c', 3, 'd', 4, 'c', 9]);
});

test('a shortened cell is edited whole or replaced, and a nested one is left alone', async () => {
  const { agent, visit } = await browser.newTenant(server);
  const long = `${'a'.repeat(9000)}\r\nend`;
  await agent.remember('t', [
    { text: long, tags: [1] },
    { text: 'b'.repeat(30_000), tags: [2] },
  ]);
  const page = await visit('datasets/t');
  await button(page, 'Edit rows').click();
  await cell(page, 'tags', 1).click();
  await see(page, 'cannot be edited here');
  await button(page, 'Close').click();
  await cell(page, 'text', 2).click();
  await see(page, 'What you type replaces all of it');
  expect([await valueBox(page).inputValue(), await button(page, 'Save').isDisabled()]).toEqual(['', true]);
  await button(page, 'Close').click();
  await see(cell(page, 'text', 1), '[shortened]');
  await cell(page, 'text', 1).click();
  await valueBox(page).press('Control+End');
  await page.keyboard.insertText('!');
  await submit(page, 'Save');
  expect(await agent.rows(`SELECT text FROM t WHERE text LIKE 'a%'`)).toEqual([[`${long}!`]]);
});

test('columns are retyped, renamed and dropped, with the warning of a broken refresh', async () => {
  const { agent, visit, stored } = await withTable('day,qty,tmp\n01/02/2024,1,x', { day: 'varchar' });
  await agent.call('derive_dataset', { new_name: 'total', sql: 'SELECT sum(qty) AS n FROM t' });
  const page = await visit('datasets/t?tab=schema');
  await button(page, 'Retype day').click();
  await page.getByLabel('New type').fill('date');
  await button(page, 'Retype').click();
  await see(page.getByRole('alert'), 'ambiguous');
  await page.getByLabel('Dates').selectOption('dmy');
  await submit(page, 'Retype');
  await button(page, 'Rename qty').click();
  await page.getByLabel('New name').fill('Units "sold"');
  await submit(page, 'Rename');
  await see(page, 'This breaks a refresh of "total"');
  await button(page, 'Drop tmp').click();
  await submit(page, 'Drop');
  await expect.poll(() => cellsOf(page, 'Schema')).toHaveLength(2);
  expect(columnsOf(await agent.call('inspect_dataset', { name: 't' }))).toEqual(['day date', 'Units "sold" bigint']);
  expect(await stored()).toEqual([['2024-02-01', 1]]);
});

test('an edit of a derived dataset is listed, compared and made again, and the past cannot be edited', async () => {
  const { agent, visit, stored } = await withTable(PEOPLE);
  await agent.call('derive_dataset', { new_name: 'd', sql: 'SELECT id, name FROM t ORDER BY id' });
  const page = await visit('datasets/d');
  await button(page, 'Edit rows').click();
  await cell(page, 'name', 2).click();
  await valueBox(page).fill('Rob');
  await page.getByLabel('Note').fill('As he signs');
  await submit(page, 'Save');
  await agent.call('update_dataset', { name: 'd', rename_columns: { name: 'who' } });
  await agent.call('refresh_dataset', { name: 'd', force: true });
  expect((await stored('d'))[1]).toEqual([2, 'Rob']);

  await link(page, 'Versions').click();
  await page.reload();
  await see(page.getByRole('row', { name: 'Version 2' }), /As he signs.*set name = 'Rob'.*1 row updated/);
  await see(page.getByRole('region', { name: 'Steps' }), 'rename name to who');
  await button(page, 'Difference in version 3').click();
  await see(page, 'Renamed name to who');
  await button(page, 'Close').click();
  await button(page, 'Difference in version 2').click();
  await expect.poll(() => cellsOf(page, 'Examples')).toContainEqual(['removed', '2', 'Bob']);
  await page.getByLabel('Key column').selectOption('id');
  await expect.poll(async () => (await cellsOf(page, 'Examples')).join(' ')).toBe('before,2,Bob after,2,Rob');
  await see(page, 'Rows changed1');
  await button(page, 'Close').click();

  await link(page, 'Version 1').click();
  await page.getByRole('table', { name: 'Preview' }).waitFor();
  expect(await button(page, 'Edit rows').count()).toBe(0);
});

describe('the condition for a row', () => {
  const trino = useTrinoGuard();
  const shown = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));

  test('finds awkward values from their preview, and is Trino SQL too', async () => {
    const awkward = {
      varchar: ["'it''s \\ %'", "''", "'a' || chr(0)", "'NaN'"],
      bigint: ['9007199254740993', '9007199254740992', '-9223372036854775808', '-1'],
      double: ["'NaN'", "'-Infinity'", '0.1e0 + 0.2e0', '1e300'],
      real: ['0.1', "'NaN'", "'Infinity'", '1e-40'],
      'decimal(38,2)': ["'123456789012345678901234567890.10'", '-0.5', '0', 'NULL'],
      boolean: ['true', 'false', 'NULL', 'NULL'],
      date: ["'2024-01-05'", "'0001-01-01'", "'infinity'", "'12024-01-05'"],
      time: ["'10:00:00.123456'", "'10:00:00.123'", "'00:00:00'", 'NULL'],
      timestamp: ["'2024-01-05 10:00:00.123456'", "'2024-01-05'", "'1500-01-05'", "'-infinity'"],
      timestamptz: ["'2024-01-05 10:00:00.123456+02'", "'2024-01-05'", "'1500-01-05'", 'NULL'],
      blob: ["'\\x00\\xFF'", "''", "'a'", 'NULL'],
      uuid: ["'123e4567-e89b-12d3-a456-426614174000'", 'NULL', 'NULL', 'NULL'],
      'integer[]': ['[1]', '[]', 'NULL', '[2]'],
    };
    const names = ['a "b"', 'user', 'select', 't'];
    const list = Object.entries(awkward).map(([type, values], at) => {
      const name = (names[at] ?? type).replaceAll('"', '""');
      return `unnest([${values.map((value) => `CAST(${value} AS ${type})`)}]) AS "${name}"`;
    });
    const agent = await server.agent();
    await agent.call('derive_dataset', { new_name: 't', sql: `SELECT ${list}` });
    const { columns: titles, column_types, rows } = await agent.call('recall_dataset', { name: 't' });
    const columns = titles.map((name, at) => ({ name, type: column_types[at] }));
    const { sql, uncompared } = conditionByValues({ dataset: 't', columns, rows });
    expect(uncompared.toSorted()).toEqual(['date', 'integer[]', 'timestamp']);
    expect(await trino.tablesOf(`SELECT 1 FROM t WHERE ${sql}`)).toEqual(['t']);
    for (const [at, row] of rows.entries()) {
      const where = conditionByValues({ dataset: 't', columns, rows: [row] }).sql;
      const reply = await agent.call('update_dataset', { name: 't', delete_where: where, expect_rows: 1 });
      expect(reply.row_count).toBe(rows.length - at - 1);
    }
  });

  test('spells times as Trino needs them', () => {
    const columns = shown({ d: 'date', t: 'time', at: 'timestamp with time zone' });
    const rows = [['2024-01-05', '10:00:00.000001', '2024-01-05T10:00:00.000001Z']];
    expect(conditionByValues({ dataset: 't', columns, rows }).sql).toBe(
      `"d" = CAST('2024-01-05' AS date) AND "t" = TIME '10:00:00.000001' AND "at" = TIMESTAMP '2024-01-05 10:00:00.000001 UTC'`,
    );
  });

  test('prefers an id as its key, and never takes an amount', () => {
    const columns = shown({ city: 'varchar', qty: 'bigint', price: 'double', order_id: 'bigint', gap: 'varchar' });
    const rows = [
      ['Oslo', 1, 1.5, 7, null],
      ['Rome', 2, 2.5, 8, 'x'],
    ];
    const picked = { dataset: 't', columns, rows };
    expect(keyCandidates(picked).map(({ name }) => name)).toEqual(['order_id', 'city']);
    expect(conditionByKey(picked, columns[3]).sql).toBe('"order_id" IN (7, 8)');
  });
});
