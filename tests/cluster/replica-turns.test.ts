import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clickhouseUrl } from '../../scripts/services/settings.mjs';
import { Lease } from '../../src/registry/leases.ts';
import { registryBackend } from '../../src/registry/open.ts';
import { Registry } from '../../src/registry/registry.ts';
import { Turns } from '../../src/registry/turns.ts';
import { freshInstall, stack } from '../support/backend.ts';
import { numbers } from '../support/numbers.ts';
import { readPages } from '../support/pages.ts';
import { startCistern } from '../support/server.ts';

const range = (count) => Array.from({ length: count }, (_, index) => index + 1);

describe.each(['postgres', 'mysql'])('two replicas on %s and one ClickHouse', (database) => {
  const replicas = [];

  beforeAll(async () => {
    const tiers = clickhouseUrl(stack.ports, `cistern_test_${randomBytes(6).toString('hex')}`);
    const settings = { ...(await freshInstall(database)), CISTERN_CLICKHOUSE_URL: tiers };
    for (const _ of [1, 2]) replicas.push(await startCistern(settings));
  });
  afterAll(() => Promise.all(replicas.map((replica) => replica.close())));

  async function agents() {
    const first = await replicas[0].agent();
    return [first, await replicas[1].agent(first.tenant)];
  }

  const race = (pair, write) => range(8).map((n) => write(pair[n % 2], n));

  test('one idempotency key stores events once', async () => {
    const pair = await agents();
    const args = { domain: 'd', into: 'events', rows: [{ message: 'a' }, { message: 'b' }], idempotency_key: 'once' };
    await Promise.all(race(pair, (agent) => agent.call('load_tier', args)));
    expect(await pair[0].rows('SELECT message FROM hot.events ORDER BY 1')).toEqual([['a'], ['b']]);
  });

  test('one fact is current under a key', async () => {
    const pair = await agents();
    await Promise.all(
      race(pair, (agent, n) => agent.call('add_memory', { user_id: 'u', key: 'seat', content: `Row ${n}` })),
    );
    expect(await pair[1].rows('SELECT count(*), count(superseded_at) FROM warm.records')).toEqual([[8, 7]]);
  });

  test('a case id is used once', async () => {
    const pair = await agents();
    await pair[0].call('load_tier', { domain: 'd', into: 'events', rows: [{ message: 'a' }] });
    const create = (agent, n) => agent.call('create_case', { domain: 'd', case_id: 'c', title: `Try ${n}` });
    const outcomes = await Promise.allSettled(race(pair, create));
    expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(range(7).map(() => 'already_exists'));
    expect(await pair[1].rows('SELECT count(DISTINCT title), count(*) FROM hot.cases')).toEqual([[1, 2]]);
  });

  test('each message has its own seq', async () => {
    const pair = await agents();
    const messages = range(2).map((n) => ({ role: 'user', content: `Turn ${n}` }));
    await Promise.all(race(pair, (agent) => agent.call('add_messages', { user_id: 'u', session_id: 's', messages })));
    expect((await pair[0].rows('SELECT seq FROM hot.messages ORDER BY seq')).flat()).toEqual(range(16));
  });

  test('pages that alternate between them hold each row once', async () => {
    const pair = await agents();
    await pair[0].call('derive_dataset', { new_name: 't', sql: `SELECT n, n % 3 AS g FROM ${numbers(300_000)}` });
    const sql = 'SELECT n FROM t WHERE n <= 5000 ORDER BY g';
    const rows = await readPages((offset) =>
      pair[(offset / 500) % 2].call('query_memory', { sql, offset, limit: 500 }),
    );
    expect(rows.flat().sort((a, b) => a - b)).toEqual(range(5000));
  });

  describe('a turn', () => {
    const sides = [];
    beforeAll(async () => {
      for (const _ of [1, 2]) {
        const registry = await Registry.open(
          await registryBackend({ registryUrl: replicas[0].env.CISTERN_REGISTRY_URL, registryTimeoutSeconds: 60 }),
        );
        const lease = await Lease.open(registry.db, false);
        const call = {
          ...(await lease.hold()),
          tenant: await registry.tenant('t'),
          signal: new AbortController().signal,
        };
        const turns = new Turns(registry);
        sides.push({ registry, lease, take: (topic, work, own = {}) => turns.take({ ...call, ...own }, topic, work) });
      }
    });
    afterAll(() => Promise.all(sides.map(({ registry, lease }) => lease.close().then(() => registry.close()))));

    /** Resolves, once the turn is held, to the function that ends it. */
    const hold = (side, topic) =>
      new Promise((held, failed) => side.take(topic, () => new Promise((end) => held(end))).catch(failed));
    const isWaiting = (taking) => Promise.race([taking.then(() => false), sleep(300, true)]);

    test('over a whole scope waits for each subject, and other subjects do not', async () => {
      const end = await hold(sides[0], ['facts', 'ada']);
      await sides[1].take(['facts', 'bo'], async () => {});
      const whole = sides[1].take(['facts'], async () => {});
      expect(await isWaiting(whole)).toBe(true);
      end();
      await whole;
    });

    test('is given up by a cancelled call, and by a server whose lease has ended', async () => {
      await hold(sides[0], ['cases', 'c']);
      const cancel = new AbortController();
      const cancelled = sides[1].take(['cases', 'c'], async () => {}, { signal: cancel.signal });
      const next = sides[1].take(['cases', 'c'], async () => 'ran');
      expect(await isWaiting(next)).toBe(true);
      cancel.abort(new Error('Cancelled'));
      await expect(cancelled).rejects.toThrow('Cancelled');
      await sides[0].lease.close();
      expect(await next).toBe('ran');
    });
  });
});
