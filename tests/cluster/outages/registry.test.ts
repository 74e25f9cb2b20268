import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Lease } from '../../../src/registry/leases.ts';
import { registryBackend } from '../../../src/registry/open.ts';
import { Registry } from '../../../src/registry/registry.ts';
import { loadSettings } from '../../../src/settings/settings.ts';
import { freshInstall } from '../../support/backend.ts';
import {
  APPEND,
  COMMIT,
  CREATE,
  eventually,
  expectUnavailable,
  expectUntouched,
  MID_TRANSACTION,
  useScene,
} from './scene.ts';

const KEYED_APPEND = [APPEND[0], { ...APPEND[1], idempotency_key: 'key' }];

describe.each(['postgres', 'mysql'])('%s', (database) => {
  const scene = useScene(async () => ({ ...(await freshInstall(database)), CISTERN_REGISTRY_TIMEOUT_SECONDS: '2' }));

  test.each([
    ['a create', CREATE],
    ['an append', APPEND],
  ])('cut off within the transaction of %s: it failed, and left nothing', async (_, write) => {
    const agent = await scene.agent();
    scene.registry.after(MID_TRANSACTION, scene.registry.cut);
    expectUnavailable(await agent.failure(...write), 'registry');
    expectUnavailable(await agent.failure('list_memory'), 'registry');
    await scene.expectDown('registry');
    await scene.recover();
    await expectUntouched(agent);
    await agent.call(...write);
  });

  test.each([
    ['before', 1],
    ['after', 2],
  ])('cut off %s it gets the COMMIT: the outcome is unknown, and a retry settles it', async (moment, version) => {
    const agent = await scene.agent();
    scene.registry[moment](COMMIT, scene.registry.cut);
    expect(await agent.failure(...KEYED_APPEND)).toMatchObject({
      code: 'outcome_unknown',
      hint: expect.stringContaining('idempotency_key'),
    });
    await scene.recover();
    expect(await agent.call('inspect_dataset', { name: 't' })).toMatchObject({ version });
    expect(await agent.call(...KEYED_APPEND)).toMatchObject({ version: 2 });
    expect(await agent.rows('select n from t order by n')).toEqual([[1], [2]]);
  });

  test('a call with a key settles a lost answer itself, if the registry is still there', async () => {
    const agent = await scene.agent();
    const drop = vi.fn(scene.registry.drop);
    scene.registry.after(COMMIT, drop);
    expect(await agent.call(...KEYED_APPEND)).toMatchObject({ version: 2, row_count: 2 });
    expect(drop).toHaveBeenCalled();
  });

  test('idle connections that are dropped are replaced', async () => {
    const agent = await scene.agent();
    await Promise.all(Array.from({ length: 20 }, () => agent.call('list_memory')));
    scene.registry.drop();
    await scene.recover();
    await expectUntouched(agent);
  });

  test("silent within a transaction: calls time out, and the tenant's lock is freed", async () => {
    const agent = await scene.agent();
    scene.registry.after(MID_TRANSACTION, scene.registry.silence);
    expectUnavailable(await agent.failure(...APPEND), 'registry');
    // More calls than the pool has connections.
    const waiting = Array.from({ length: 25 }, () => agent.failure('list_memory'));
    await scene.expectDown('registry');
    for (const error of await Promise.all(waiting)) expectUnavailable(error, 'registry');
    await scene.recover();
    await eventually(() => expectUntouched(agent));
    expect(await eventually(() => agent.call(...KEYED_APPEND))).toMatchObject({ version: 2, row_count: 2 });
  });

  test('silent after a COMMIT: the outcome is unknown', async () => {
    const agent = await scene.agent();
    scene.registry.after(COMMIT, scene.registry.silence);
    expect(await agent.failure(...APPEND)).toMatchObject({ code: 'outcome_unknown' });
    await scene.recover();
    expect(await eventually(() => agent.rows('select count(*) from t'))).toEqual([[2]]);
  });

  test('a write that outlasts its lease fails, and the next call has a new lease', async () => {
    const registry = await Registry.open(await registryBackend(loadSettings({}, await freshInstall(database)), ''));
    const lease = await Lease.open(registry.db, false);
    onTestFinished(async () => {
      vi.useRealTimers();
      await lease.close();
      await registry.close();
    });
    const call = { tenant: await registry.tenant('acme'), signal: new AbortController().signal };
    const write = ({ leaseId }) => registry.write({ ...call, leaseId }, async () => 'written');
    const early = await lease.hold();
    vi.setSystemTime(Date.now() + 120_000);
    const late = await lease.hold();
    await expect(write(early)).rejects.toMatchObject({ code: 'unavailable' });
    expect(await write(late)).toBe('written');
  });
});
