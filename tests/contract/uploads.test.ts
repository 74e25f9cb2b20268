import { expect, test } from 'vitest';
import { useCistern } from '../support/server.ts';

const server = useCistern();

test('a file past its stated size is refused, and the one that is PUT after it is the one remembered', async () => {
  const agent = await server.agent();
  const started = await agent.call('start_large_upload', { name: 'rows', size_bytes: 8 });
  const request = { name: 'rows', source: { kind: 'upload_handle', handle: started.upload_handle } };
  const put = (body) => fetch(started.presigned_url, { method: 'PUT', body });

  await put('id\n1\n2\n3\n');
  expect(await agent.failure('remember_dataset', request)).toMatchObject({ code: 'limit_exceeded' });
  await put('id\nx\ny\n');
  const unreadable = await agent.failure('remember_dataset', { ...request, types: { id: 'bigint' } });
  expect(unreadable.code).toBe('bad_data');
  await put('id\n7\n8\n');
  await agent.call('remember_dataset', request);
  expect(await agent.rows('SELECT id FROM "rows" ORDER BY id')).toEqual([[7], [8]]);
});
