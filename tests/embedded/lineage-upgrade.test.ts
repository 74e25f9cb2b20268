import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { startCistern } from '../support/server.ts';

/** What format 1 recorded: no steps, no roles, nothing inherited, and appended sources followed like any other. */
const AS_FORMAT_1 = `
  DELETE FROM steps;
  UPDATE versions SET step_count = 0;
  UPDATE lineage SET written_name = 'clean', parent_id = child_id, pinned = 1
    WHERE child_version IN (2, 3) AND written_name = 'raw';
  DELETE FROM lineage WHERE child_version > 1 AND written_name = 'raw';
  UPDATE lineage SET pinned = 0 WHERE written_name = 'staging';
  UPDATE lineage SET role = NULL;
  UPDATE datasets SET stale = name IN ('ledger', 'total');`;

test('lineage that format 1 stored is mended at the next start', async () => {
  const server = await startCistern({ CISTERN_TOOLSETS: 'datasets' });
  onTestFinished(() => server.close());
  const agent = await server.agent();
  const derive = (name, sql, mode?) => agent.call('derive_dataset', { new_name: name, sql, mode });
  const append = (name) => agent.remember(name, [{ x: 1 }], { mode: 'append' });
  const stale = async () =>
    (await agent.call('list_memory')).datasets.filter(({ stale }) => stale).map(({ name }) => name);

  for (const name of ['raw', 'ledger', 'staging']) await append(name);
  await derive('clean', 'SELECT x FROM raw');
  await derive('clean', 'SELECT x FROM clean', 'replace');
  await append('clean');
  await derive('clean', 'SELECT x FROM clean', 'replace');
  await derive('rep', 'SELECT sum(x) AS x FROM clean');
  await append('raw');
  await derive('total', 'SELECT sum(x) AS x FROM ledger');
  await derive('ledger', 'SELECT x FROM staging', 'append');
  await append('ledger');
  await agent.call('forget_dataset', { name: 'staging' });

  await server.stop();
  const registry = new Database(join(server.dataDir, 'registry.sqlite'));
  registry.exec(AS_FORMAT_1);
  registry.close();
  await server.restart();

  expect(await stale()).toEqual(['clean', 'rep', 'total']);
  await agent.call('refresh_dataset', { name: 'total' });
  expect([await agent.rows('SELECT x FROM total'), await stale()]).toEqual([[[3]], ['clean', 'rep']]);
});
