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
