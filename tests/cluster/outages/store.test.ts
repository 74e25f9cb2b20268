import { expect, test } from 'vitest';
import { freshInstall } from '../../support/backend.ts';
import { APPEND, CREATE, DERIVE, expectUnavailable, expectUntouched, PUT_METADATA, useScene } from './scene.ts';

const PUT_DATA = /^PUT \S+\.parquet/;

const scene = useScene(() => freshInstall('postgres'));

// First, because after many failed requests the AWS SDK stops retrying, until enough have succeeded again.
test('one lost answer costs the caller nothing', async () => {
  const agent = await scene.agent();
  scene.store.after(PUT_DATA, scene.store.drop);
  await agent.call(...APPEND);
  expect(await agent.rows('select n from t order by n')).toEqual([[1], [2]]);
});

test.each([
  ['a create', 'before', 'data', CREATE, PUT_DATA],
  ['an append', 'after', 'data', APPEND, PUT_DATA],
  ['an append', 'before', 'metadata', APPEND, PUT_METADATA],
  ['a derive', 'after', 'metadata', DERIVE, PUT_METADATA],
])('%s that is cut off %s S3 takes its %s failed, and left nothing', async (_, moment, _file, write, request) => {
  const agent = await scene.agent();
  scene.store[moment](request, scene.store.cut);
  expectUnavailable(await agent.failure(...write), 'S3');
  await scene.expectDown('store');
  expect((await agent.call('list_memory')).datasets).toHaveLength(1);
  await scene.recover();
  await expectUntouched(agent);
  await agent.call(...write);
});

test('an upload outlives a failed attempt to remember it', async () => {
  const agent = await scene.agent();
  const write = ['remember_dataset', { name: 'fresh', source: await agent.upload('n\n7\n') }];
  scene.store.before(PUT_METADATA, scene.store.cut);
  expectUnavailable(await agent.failure(...write), 'S3');
  await scene.recover();
  expect(await agent.call(...write)).toMatchObject({ row_count: 1 });
});

test('a purge without S3 says that the dataset is gone and its files are not', async () => {
  const agent = await scene.agent();
  scene.store.cut();
  const { warnings } = await agent.call('forget_dataset', { name: 't', purge: true });
  expect(warnings).toEqual([expect.stringContaining('did not remove all its files')]);
  expect((await agent.call('list_memory')).datasets).toEqual([]);
});
