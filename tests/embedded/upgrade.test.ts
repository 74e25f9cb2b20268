import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Registry } from '../../src/registry/registry.ts';
import { sqliteBackend } from '../../src/registry/sqlite/backend.ts';
import { tablesWith } from '../../src/registry/table-roles.ts';
import { commandJson } from '../support/backup.ts';
import { expectWholeHistory, KEEP_ALL, migrateUntil, unpackFormat1 } from '../support/format-1.ts';
import { environment, startCistern } from '../support/server.ts';

async function unpack() {
  const root = await unpackFormat1('format-1-history');
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  return root;
}

test.each(['data', 'backup'])('every kind of version opens from the %s of format 1', async (kind) => {
  const root = await unpack();
  const dataDir = join(root, kind === 'backup' ? 'restored' : 'data');
  if (kind === 'backup') await commandJson(environment(dataDir, KEEP_ALL), ['restore', '--from', join(root, 'backup')]);
  const server = await startCistern({ ...KEEP_ALL, CISTERN_DATA_DIR: dataDir });
  onTestFinished(() => server.close());
  await expectWholeHistory(await server.agent('default'));
});

test('the migration ends the same after a SIGKILL at any of its writes', async () => {
  const root = await unpack();
  const migratedAfter = async (writes) => {
    const path = join(root, `${writes}.sqlite`);
    await copyFile(join(root, 'data', 'registry.sqlite'), path);
    const finished = migrateUntil(writes, { path });
    const registry = await Registry.open(sqliteBackend(path));
    const tables = [...tablesWith('dataset', 'tenant'), 'meta'];
    const rows = await Promise.all(tables.map((table) => registry.db.selectFrom(table).selectAll().execute()));
    await registry.close();
    return { finished, rows };
  };
  const whole = await migratedAfter(-1);
  let writes = 0;
  for (let finished = false; !finished; ) {
    const cut = await migratedAfter(++writes);
    expect(cut.rows, `after ${writes} writes`).toEqual(whole.rows);
    finished = cut.finished;
  }
  expect(writes).toBeGreaterThan(30);
});
