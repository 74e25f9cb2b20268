import assert from 'node:assert/strict';

const FLOOR_PAUSE_MS = 250;

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export const median = (values) => quantile(values, 0.5);
/** Of fewer than 100 samples, the slowest. */
export const p99 = (values) => quantile(values, 0.99);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/**
 * Times each side `count` times, after `warmUp` rounds that are left out. The sides take turns at going first, so that
 * load and warm caches favour none. `check` is given each round's results, outside the timing. A shared machine's
 * speed drifts, so `floor` is asked for the times of `empty` calls all along.
 */
export async function sample(sides, { count, warmUp = Math.ceil(count / 3), check, floor }) {
  const names = Object.keys(sides);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  const empty = [];
  let nextFloor = 0;
  for (let round = 0; round < warmUp + count; round += 1) {
    const results = {};
    for (const name of round % 2 === 0 ? names : names.toReversed()) {
      const { ms, result } = await timed(() => sides[name](round));
      results[name] = result;
      if (round >= warmUp) times[name].push(ms);
    }
    await check(results, round);
    if (floor && round >= warmUp && performance.now() > nextFloor) {
      empty.push(...(await floor()));
      nextFloor = performance.now() + FLOOR_PAUSE_MS;
    }
  }
  return { ...times, empty };
}

/** Engines spell numbers differently, and a sum of doubles depends on the order of its threads. */
export function assertSameRows(actual, expected) {
  assert.ok(expected.length > 0, 'An empty answer shows nothing.');
  const isClose = (a, b) => a !== null && b !== null && Math.abs(a - b) <= 1e-9 * Math.abs(b);
  const levelled = actual.map((row, at) =>
    row.map((cell, column) => (isClose(cell, expected[at]?.[column]) ? expected[at][column] : cell)),
  );
  assert.deepEqual(levelled, expected);
}
