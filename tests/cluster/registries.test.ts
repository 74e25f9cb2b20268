import { describe, expect, onTestFinished, test } from 'vitest';
import { Lease } from '../../src/registry/leases.ts';
import { readMeta, writeMeta } from '../../src/registry/meta.ts';
import { registryBackend } from '../../src/registry/open.ts';
import { Registry } from '../../src/registry/registry.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { freshInstall } from '../support/backend.ts';
import { startCistern } from '../support/server.ts';

describe.each(['postgres', 'mysql'])('the registry on %s', (server) => {
  async function openRegistries(count) {
    const settings = loadSettings({}, await freshInstall(server));
    const open = async () => Registry.open(await registryBackend(settings, ''));
    const registries = await Promise.all(Array.from({ length: count }, open));
    onTestFinished(() => Promise.all(registries.map((registry) => registry.close())));
    return registries;
  }

  test('two replicas start together on an empty database, and share a dataset', async () => {
    const settings = await freshInstall(server);
    const replicas = await Promise.all([startCistern(settings), startCistern(settings)]);
    onTestFinished(() => Promise.all(replicas.map((replica) => replica.close())));
    const [writer, reader] = await Promise.all(replicas.map((replica) => replica.agent('shared')));
    await writer.remember('orders', [{ id: 1 }]);
    expect(await reader.rows('SELECT id FROM orders')).toEqual([[1]]);
  });

  test('names, long text and large numbers are kept exactly, after four migrations at once', async () => {
    const [registry, other] = await openRegistries(4);
    const names = ['acme', 'Acme', 'acmé', 'acme\u0301', 'acme ', '🙂', '🙃'];
    const tenants = await Promise.all(names.map((name) => registry.tenant(name)));
    expect(new Set(tenants.map(({ id }) => id)).size).toBe(names.length);
    expect(await Promise.all(names.map((name) => other.tenant(name)))).toEqual(tenants);

    const text = `'\\?$1🙂`.repeat(100_000);
    for (const value of [text, text]) await writeMeta(registry.db, 'store_root', value);
    expect((await readMeta(other.db, 'store_root')) === text).toBe(true);

    await registry.db.updateTable('tenants').set({ created_at: Number.MAX_SAFE_INTEGER }).execute();
    const row = await other.db.selectFrom('tenants').select('created_at').executeTakeFirst();
    expect(row).toEqual({ created_at: Number.MAX_SAFE_INTEGER });
  });

  test('the loser of a deadlock runs again', async () => {
    const [registry] = await openRegistries(1);
    const names = ['install_id', 'store_root'];
    for (const name of names) await writeMeta(registry.db, name, '');
    const lease = await Lease.open(registry.db, false);
    const { leaseId } = await lease.hold();
    let runs = 0;
    const write = async ([first, second]) => {
      const call = { tenant: await registry.tenant(first), leaseId, signal: new AbortController().signal };
      await registry.write(call, async (tx) => {
        await writeMeta(tx, first, first);
        runs += 1;
        await expect.poll(() => runs, { timeout: 60_000 }).toBeGreaterThan(1);
        await writeMeta(tx, second, first);
      });
    };
    await Promise.all([write(names), write(names.toReversed())]).finally(() => lease.close());
    expect(runs).toBeGreaterThan(2);
    expect(await readMeta(registry.db, names[0])).toBe(await readMeta(registry.db, names[1]));
  });
});
