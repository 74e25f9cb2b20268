/** What lets a caller look before it writes, and go back without harm. */
import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import { workbookOf } from '../support/xlsx.ts';

const server = useCistern();

test('a preview shows how a file would be read, stores nothing, and leaves its handle', async () => {
  const agent = await server.agent();
  const source = await agent.upload(`n;price\n${'1;2,50\n'.repeat(30)}`);
  const preview = await agent.call('remember_dataset', { name: 't', source, preview: true });
  expect(preview).toMatchObject({
    columns: ['n', 'price'],
    row_count: 20,
    total_rows: 30,
    truncated: true,
    sheets: [],
    sheet: null,
  });
  expect((await agent.call('list_memory')).datasets).toEqual([]);
  const stored = await agent.call('remember_dataset', { name: 't', source });
  expect([stored.schema.map(({ type }) => type), stored.warnings]).toEqual([preview.column_types, preview.warnings]);
  expect(await agent.rows('SELECT * FROM t', { limit: 20 })).toEqual(preview.rows);
});

test.each([{ mode: 'append' }, { mode: 'upsert', key: ['day'] }])(
  'a preview with %j reads as the dataset does',
  async (writing) => {
    const agent = await server.agent();
    await agent.call('remember_dataset', { name: 't', source: await agent.upload('day,n\n13/02/2024,1\n') });
    const source = await agent.upload('n,day\n2.5,01/03/2024\n');
    const preview = await agent.call('remember_dataset', { name: 't', source, preview: true, ...writing });
    expect(preview).toMatchObject({ columns: ['day', 'n'], rows: [['2024-03-01', '2.5']], total_rows: 1 });
    expect(await agent.call('inspect_dataset', { name: 't' })).toMatchObject({ version: 1 });
  },
);

test('a preview names the sheets, also where the one that it read is at fault', async () => {
  const agent = await server.agent();
  const source = await agent.upload(
    await workbookOf({
      A: [
        ['day', 'n'],
        ['01/02/2024', 1],
      ],
      B: [
        ['x', 'y'],
        [1, 2],
      ],
    }),
  );
  const args = { name: 't', source, preview: true };
  expect(await agent.failure('remember_dataset', args)).toMatchObject({ code: 'bad_data', sheets: ['A', 'B'] });
  expect(await agent.call('remember_dataset', { ...args, options: { sheet: 2 } })).toMatchObject({
    sheets: ['A', 'B'],
    sheet: 'B',
    rows: [[1, 2]],
  });
});

test('a sheet that is named by a number is found by that name as text, and by its place as a number', async () => {
  const agent = await server.agent();
  const table = (month) => [
    ['month', 'n'],
    [month, 1],
  ];
  const source = await agent.upload(await workbookOf({ 2: table('feb'), 3: table('mar'), 4: table('apr') }));
  const read = async (sheet) =>
    (await agent.call('remember_dataset', { name: 't', source, preview: true, options: { sheet } })).rows[0][0];
  expect([await read('3'), await read(3), await read('1')]).toEqual(['mar', 'apr', 'feb']);
});

test('a restore may be held to a forget, or to a latest version', async () => {
  const agent = await server.agent();
  for (const n of [1, 2]) await agent.remember('t', [{ n }], { mode: 'append' });
  expect(await agent.failure('restore_dataset', { name: 't', forgotten: true })).toMatchObject({
    code: 'already_exists',
  });
  expect(await agent.failure('restore_dataset', { name: 't', expect_version: 1 })).toMatchObject({ code: 'conflict' });
  await agent.call('forget_dataset', { name: 't' });
  expect(await agent.failure('restore_dataset', { name: 't', expect_version: 2 })).toMatchObject({ code: 'conflict' });
  expect(await agent.call('restore_dataset', { name: 't', forgotten: true })).toMatchObject({
    version: 3,
    row_count: 2,
  });
  expect(await agent.call('restore_dataset', { name: 't', version: 1, expect_version: 3 })).toMatchObject({
    row_count: 1,
  });
  const { versions, more_versions } = await agent.call('inspect_dataset', { name: 't', before: 3 });
  expect([versions.map(({ version }) => version), more_versions]).toEqual([[1, 2], false]);
});

test.each([false, true])('a parent that is gone (purged: %s) is told from its namesake', async (purge) => {
  const agent = await server.agent();
  for (const name of ['a', 'b']) await agent.remember(name, [{ [name]: 1 }]);
  await agent.call('derive_dataset', { new_name: 'made', sql: 'SELECT * FROM a, b' });
  await agent.call('forget_dataset', { name: 'a', purge });
  await agent.remember('a', [{ a: 2 }]);
  expect(await agent.call('inspect_dataset', { name: 'made' })).toMatchObject({ forgotten_parents: ['a'] });
});
