import { expect, onTestFinished, test } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { commandJson, fill, picture } from '../support/backup.ts';
import { environment, runCommand, startCistern } from '../support/server.ts';
import { wholeInstall } from '../support/whole-install.ts';

async function started(settings) {
  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  return server;
}

test('a backup of PostgreSQL, S3 and ClickHouse goes to S3, and fills another such install', async () => {
  const [source, target] = [await started(await wholeInstall()), await wholeInstall()];
  await fill(source);
  const before = await picture(source);
  const place = `${source.env.CISTERN_STORE_URL}-backups`;
  const first = await commandJson(source.env, ['backup', '--to', place]);
  const second = await commandJson(source.env, ['backup', '--to', place, '--backup-keep', '1']);
  expect(second.pruned).toEqual([first.id]);
  expect(second.new_objects).toBeLessThan(first.files);

  const restored = await commandJson(environment(await newFolder(), target), ['restore', '--from', place]);
  expect(restored).toMatchObject({ id: second.id, datasets: 5, reference_tables: 1, warnings: [] });
  expect(await picture(await started(target))).toEqual(before);
});

test("a restore keeps out of a live install's ClickHouse, even one with no row left, and writes nothing", async () => {
  const [live, target] = [await started(await wholeInstall()), await wholeInstall()];
  const agent = await live.agent('acme');
  await agent.call('add_messages', { user_id: 'ann', session_id: 's', messages: [{ role: 'user', content: 'Hi' }] });
  const place = await newFolder();
  await commandJson(live.env, ['backup', '--to', place]);
  await agent.call('forget_memory', { user_id: 'ann' });

  const env = environment(await newFolder(), { ...target, CISTERN_CLICKHOUSE_URL: live.env.CISTERN_CLICKHOUSE_URL });
  expect(await runCommand(env, ['restore', '--from', place])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('The ClickHouse database is in use by another install'),
  });
  expect(await agent.rows('SELECT count(*) FROM hot.messages')).toEqual([[0]]);
  const { checks } = await commandJson(env, ['doctor']);
  expect(checks.find(({ name }) => name === 'marker').message).toContain('The store and the registry are new');
});
