import { expect, onTestFinished, test } from 'vitest';
import { leftovers } from '../../scripts/crash/leftovers.mjs';
import { withServices } from '../../src/operator/open.ts';
import { loadSettings } from '../../src/settings/settings.ts';
import { runUpkeep } from '../../src/upkeep/run.ts';
import { Memory } from '../support/model/memory.ts';
import { seededRandom } from '../support/model/random.ts';
import { NAMES, nextStep, sorted } from '../support/model/steps.ts';
import { startCistern } from '../support/server.ts';

/** This seed reaches every error code, each kind of lineage, and a refresh of several datasets.
 * To search further: MODEL_SEEDS=1,2,3 */
const SEEDS = process.env.MODEL_SEEDS?.split(',') ?? ['43'];
const STEPS = 100;
const RUNS = SEEDS.flatMap((seed) => [7, 0].map((days) => ({ seed, days })));

async function outcome(work) {
  try {
    return { code: 'none', reply: (await work()) ?? {} };
  } catch (error) {
    if (!error.code) throw error;
    return { code: error.code, message: error.message };
  }
}

async function expectSameState(agent, memory) {
  const datasets = [...memory.live.values()].sort((a, b) => a.name.localeCompare(b.name));
  const { datasets: listed } = await agent.call('list_memory');
  expect(listed).toMatchObject(datasets.map((dataset) => ({ name: dataset.name, stale: memory.isStale(dataset) })));
  if (datasets.length === 0) return;

  const kept = (dataset) =>
    dataset.versions
      .map(({ rows }, index) => ({ version: index + 1, row_count: rows.length }))
      .slice(memory.retains ? 0 : -1);
  for (const dataset of datasets) {
    const {
      version,
      tags,
      versions,
      warnings,
      cannot_refresh: obstacle,
    } = await agent.call('inspect_dataset', { name: dataset.name });
    expect([dataset.name, version, tags]).toEqual([dataset.name, dataset.versions.length, dataset.tags]);
    expect(Boolean(obstacle), `${dataset.name}: ${obstacle}`).toBe(
      memory.isStale(dataset) && !memory.canRefresh(dataset),
    );
    const shortened = warnings.some((warning) => warning.includes('versions are listed'));
    expect(versions).toMatchObject(kept(dataset).slice(shortened ? -versions.length : 0));
  }

  const union = datasets.map(({ name }) => `SELECT '${name}', id, v, w FROM ${name}`).join(' UNION ALL ');
  expect(await agent.rows(`${union} ORDER BY ALL`, { limit: 1000 })).toEqual(
    datasets.flatMap((dataset) => sorted(memory.version(dataset).rows).map((row) => [dataset.name, ...row])),
  );
}

test.each(RUNS)('random writes and gc match a model: seed $seed, retention $days', async ({ seed, days }) => {
  const server = await startCistern({ CISTERN_RETENTION_DAYS: String(days), CISTERN_UPKEEP_SECONDS: '0.1' });
  onTestFinished(() => server.close());
  const agent = await server.agent();
  // As `cistern gc` does, beside the server's own upkeep.
  const gc = (settings = {}) =>
    withServices(loadSettings(settings, server.env), (services) => runUpkeep(services, new AbortController().signal));

  const [random, memory, history] = [seededRandom(`${seed} ${days}`), new Memory(days > 0), []];
  try {
    while (history.length < STEPS) {
      const step = nextStep(random, memory);
      const [expected, actual] = [await outcome(step.expect), await outcome(() => step.send({ agent, gc }))];
      history.push(`${step.text} → ${expected.code}`);
      expect(actual.code, actual.message).toBe(expected.code);
      if (expected.reply) expect(actual.reply).toMatchObject(expected.reply);
      await expectSameState(agent, memory);
    }
  } catch (error) {
    console.error([...history, server.log()].join('\n'));
    throw error;
  }

  for (const name of NAMES.filter((name) => memory.live.has(name))) await agent.call('forget_dataset', { name });
  expect(await gc({ retentionDays: '0' })).toMatchObject({ failures: [] });
  expect(await leftovers(server.dataDir)).toEqual([]);
  expect(server.log()).not.toMatch(/upkeep failed|Background work failed|could not be compacted/);
});
