import { rm } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Clickhouse } from '../../src/clickhouse/clickhouse.ts';
import { FairQueue } from '../../src/clickhouse/fair-queue.ts';
import { cancelled } from '../../src/common/call.ts';
import { backend } from '../support/backend.ts';
import { temporaryFolder } from '../support/workspace.ts';

test("more slow statements than ClickHouse has threads do not hold up another tenant's", async () => {
  const folder = await temporaryFolder();
  const tiers = new Clickhouse({ clickhouseUrl: backend.env.CISTERN_CLICKHOUSE_URL, queryTimeoutSeconds: 600 }, folder);
  onTestFinished(() => tiers.close().then(() => rm(folder, { recursive: true })));
  const controllers = Array.from({ length: 100 }, () => new AbortController());
  const endless = 'SELECT sum(sleepEachRow(0.1)) FROM system.numbers SETTINGS max_block_size = 1';
  const greedy = controllers.map(({ signal }) =>
    tiers.select(endless, { tenant: { id: 'greedy' }, signal }).catch(({ code }) => code),
  );
  const other = { tenant: { id: 'other' }, signal: new AbortController().signal };
  const running = "SELECT count() AS n FROM system.processes WHERE query LIKE '%sleepEach' || 'Row%'";
  await expect.poll(async () => (await tiers.select(running, other)).rows[0].n, { timeout: 60_000 }).toBeGreaterThan(1);
  expect((await tiers.select(running, other)).rows[0].n).toBeLessThanOrEqual(24);
  for (const controller of controllers) controller.abort(cancelled());
  expect(new Set(await Promise.all(greedy))).toEqual(new Set(['cancelled']));
});

test('a free slot goes to the tenant with the fewest running, and equals take turns', async () => {
  const queue = new FairQueue(1, 1);
  const order = [];
  const serve = (tenant) => queue.run(tenant, undefined, () => nextTurn().then(() => order.push(tenant)));
  await Promise.all([...'aaaabbc'].map(serve));
  expect(order.join('')).toBe('abcabaa');
});
