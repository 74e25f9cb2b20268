import { expect, onTestFinished, test } from 'vitest';
import { clickhouseUrl } from '../../scripts/services/settings.mjs';
import { newFolder } from '../cli/processes.ts';
import { freshInstall, stack } from '../support/backend.ts';
import { commandJson, fill, picture } from '../support/backup.ts';
import { environment, startCistern } from '../support/server.ts';

async function install() {
  const settings = await freshInstall('postgres');
  const database = new URL(settings.CISTERN_STORE_URL).pathname.slice(1);
  return { ...settings, CISTERN_CLICKHOUSE_URL: clickhouseUrl(stack.ports, database) };
}

async function started(settings) {
  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  return server;
}

test('a backup of PostgreSQL, S3 and ClickHouse goes to S3, and fills another such install', async () => {
  const [source, target] = [await started(await install()), await install()];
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
