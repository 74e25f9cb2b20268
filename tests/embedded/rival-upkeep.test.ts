import { expect, onTestFinished, test } from 'vitest';
import { withServices } from '../../src/operator/open.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { runUpkeep } from '../../src/upkeep/run.ts';
import { startCistern } from '../support/server.ts';

/** A store whose listings end together, so that the rounds go on to mark the same files in step. */
function inStep(store, rounds) {
  const waiting = [];
  async function* list(prefix) {
    yield* store.list(prefix);
    await new Promise((resolve) => {
      if (waiting.push(resolve) === rounds) for (const release of waiting) release();
    });
  }
  return new Proxy(store, { get: (_, name) => (name === 'list' ? list : store[name]?.bind(store)) });
}

test('two rounds of upkeep that find the same files at once both succeed', async () => {
  const server = await startCistern({ CISTERN_RETENTION_DAYS: '0', CISTERN_UPKEEP_SECONDS: '3600' });
  onTestFinished(() => server.close());
  const agent = await server.agent();
  for (const n of [1, 2]) await agent.remember('t', [{ n }], { mode: 'replace' });
  const reports = await withServices(loadSettings({}, server.env), (services) => {
    const shared = { ...services, store: inStep(services.store, 2) };
    return Promise.all([1, 2].map(() => runUpkeep(shared, new AbortController().signal)));
  });
  expect(reports.flatMap(({ failures }) => failures)).toEqual([]);
  expect(await agent.rows('SELECT n FROM t')).toEqual([[2]]);
});
