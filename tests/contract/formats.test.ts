import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';
import { styled, workbookOf } from '../support/xlsx.ts';

const server = useCistern();

test('a workbook is remembered from the same handle once its sheet is named rightly', async () => {
  const agent = await server.agent();
  const sales = [
    ['zip', 'day'],
    ['00501', styled('date', 45688)],
  ];
  const request = { name: 'sales', source: await agent.upload(await workbookOf({ Notes: [['Hello']], Sales: sales })) };
  const { hint } = await agent.failure('remember_dataset', { ...request, options: { sheet: 3 } });
  expect(hint).toContain('"Sales"');
  await agent.call('remember_dataset', { ...request, options: { sheet: 'Sales' } });
  expect(await agent.rows('SELECT * FROM sales')).toEqual([['00501', '2025-01-31']]);
});

test.each([
  ['JSON', '{"data": [{"id": 1}, {"id": 12345678901234567890}]}'],
  ['gzipped NDJSON', gzipSync('{"id": 1}\n{"id": 12345678901234567890}\n')],
])('%s keeps every digit', async (_, body) => {
  const agent = await server.agent();
  await agent.call('remember_dataset', { name: 'ids', source: await agent.upload(body) });
  expect(await agent.rows('SELECT CAST(sum(id) AS varchar) FROM ids')).toEqual([['12345678901234567891']]);
});

test('a file is read like the last, and appended once unless that was undone', async () => {
  const agent = await server.agent();
  const append = async (text, options?) => ({
    name: 'bank',
    mode: 'append',
    source: await agent.upload(text),
    options,
  });
  const [march, april] = ['day;sum\n01/03/2025;1,50\n', 'day;sum\n02/04/2025;1.234\n'];
  await agent.call('remember_dataset', await append(march, { date_order: 'dmy' }));
  await agent.call('update_dataset', { name: 'bank', rename_columns: { sum: 'amount' } });
  await agent.call('remember_dataset', await append(april));
  const rows = [
    ['2025-03-01', '1.50'],
    ['2025-04-02', '1234.00'],
  ];
  expect(await agent.rows('SELECT * FROM bank ORDER BY 1')).toEqual(rows);

  const again = await append(april);
  expect(await agent.failure('remember_dataset', again)).toMatchObject({ code: 'already_exists' });
  await agent.call('restore_dataset', { name: 'bank' });
  expect(await agent.call('remember_dataset', again)).toMatchObject({ row_count: 2 });
  await agent.call('remember_dataset', {
    name: 'bank',
    mode: 'replace',
    source: { kind: 'inline', records: [{ day: 'x', sum: 'y' }] },
  });
  expect(await agent.call('remember_dataset', await append(march))).toMatchObject({ row_count: 2 });
});

test('a version has the name of its file, or of the one that a person chose', async () => {
  const agent = await server.agent();
  for (const headers of [{}, { 'file-name': encodeURIComponent('売上 3月.csv') }]) {
    const { browser_url: page, upload_handle: handle } = await agent.call('start_large_upload', { name: 'march.csv' });
    await fetch(page, { method: 'PUT', body: 'n\n1\n', headers });
    await agent.call('remember_dataset', { name: 't', mode: 'replace', source: { kind: 'upload_handle', handle } });
  }
  const { versions } = await agent.call('inspect_dataset', { name: 't' });
  expect(versions.map(({ file_name }) => file_name)).toEqual(['march.csv', '売上 3月.csv']);
});

test('text that was escaped in a CSV export comes back as it was', async () => {
  const agent = await server.agent();
  const texts = ['+14155550100', "'+1", "''=A1", '-5', "'-5", "'tis", '@ann', '\tx'];
  const records = texts.map((text, id) => ({ id, '=text': text }));
  await agent.call('remember_dataset', { name: 'a', source: { kind: 'inline', records } });
  const { bytes } = await agent.download({ name: 'a', fmt: 'csv' });
  await agent.call('remember_dataset', { name: 'b', source: await agent.upload(bytes) });
  expect((await agent.rows('SELECT "=text" FROM b ORDER BY id')).flat()).toEqual(texts);
});
