/** Compares a dataset of 2,000 one-row appends with a fresh one. docs/performance.md has the method and the figures. */
import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median, sum } from './support/samples.mjs';
import { withServer } from './support/server.mjs';

const APPENDS = 2000;
const SAMPLES = 100;
const TARGET_RATIO = 2;
/** No background round falls within the run, so only the compaction that appends do themselves counts. */
const SETTINGS = { CISTERN_RESULT_CACHE_MB: '0', CISTERN_UPKEEP_SECONDS: '3600' };

const rowOf = (id) => ({ id, kind: `kind ${id % 10}`, amount: id % 97 });

function remember(call, name, mode, records) {
  return call('remember_dataset', { name, mode, source: { kind: 'inline', records } });
}

/** In this order: the query sees the fresh dataset as one file. */
const OPERATIONS = {
  query: (call, name) =>
    call('query_memory', { sql: `SELECT kind, count(*), sum(amount) FROM ${name} GROUP BY kind ORDER BY kind` }),
  append: (call, name, id) => remember(call, name, 'append', [rowOf(id)]),
};

async function measure({ call }) {
  for (let id = 0; id < APPENDS; id += 1) {
    await OPERATIONS.append(call, 'aged', id);
    if (id % 500 === 499) console.error(`${id + 1} of ${APPENDS} appends`);
  }
  const times = { query: { aged: [], fresh: [] }, append: { aged: [], fresh: [] } };
  for (let id = APPENDS; id < APPENDS + SAMPLES; id += 1) {
    const sameRows = Array.from({ length: id }, (_, each) => rowOf(each));
    await remember(call, 'fresh', 'create', sameRows);
    for (const [operation, run] of Object.entries(OPERATIONS)) {
      const answers = [];
      // Neither always goes first, so load and warm caches favour neither.
      for (const name of id % 2 === 0 ? ['aged', 'fresh'] : ['fresh', 'aged']) {
        const start = performance.now();
        const { rows, row_count } = await run(call, name, id);
        times[operation][name].push(performance.now() - start);
        answers.push({ rows, row_count });
      }
      assert.deepEqual(answers[0], answers[1]);
    }
    await call('forget_dataset', { name: 'fresh', purge: true });
  }
  return times;
}

const mean = (values) => sum(values) / values.length;

const folder = await mkdtemp(join(tmpdir(), 'cistern-benchmark-'));
const times = await withServer(folder, measure, SETTINGS).finally(() => rm(folder, { recursive: true, force: true }));
console.table(
  Object.entries(times).flatMap(([operation, { fresh, aged }]) =>
    [median, mean].map((figure) => ({
      operation,
      figure: figure.name,
      'fresh, ms': figure(fresh).toFixed(1),
      'after appends, ms': figure(aged).toFixed(1),
      ratio: (figure(aged) / figure(fresh)).toFixed(2),
    })),
  ),
);
const met = Object.values(times).every(({ fresh, aged }) => median(aged) / median(fresh) <= TARGET_RATIO);
console.log(`The target, a ratio of medians of at most ${TARGET_RATIO}, is ${met ? 'met' : 'missed'}.`);
if (!met) process.exitCode = 1;
