import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FROM_MEMORY } from '../../src/tiers/small.ts';
import { useCistern } from '../support/server.ts';

const server = useCistern();
const domain = 'plain';

const VALUES = {
  ms: [0, 1, -1, 7, 20.5, 0.1, 0.30000000000000004, 1e-50, -1e-50, 20_260_131, 999_999_999_999_999, null],
  level: ['INFO', 'info', '', '7', '007', '1.10', 'true', 'null', "it's", 'é', 'a\\b', '2026-01-31', null],
  mixed: [7, '7', true, 'true', [7], { a: 7 }, 1e60, '2026-01-31T00:00:00Z'],
};
/** Each attribute is also missing from some rows. */
const rows = Array.from({ length: 60 }, (_, id) => ({
  id,
  message: 'served',
  ...Object.fromEntries(Object.entries(VALUES).map(([name, values]) => [name, values[id % (values.length + 1)]])),
  [id % 2 ? 'Host' : 'host']: 'a',
}));

const number = fc.constantFrom('0', '1', '7', '007', '7.0', '20.5', '0.1', '0.3', '20260131', '999999999999999');
const text = fc.constantFrom("'INFO'", "''", "'7'", "'1.1'", "'TRUE'", "'null'", "'it''s'", "'é'", "'a\\b'", "'a'");
const equality = (name, constant) =>
  fc.oneof(
    fc.tuple(fc.constantFrom('=', '!=', '<>'), constant).map(([operator, one]) => `${name} ${operator} ${one}`),
    fc.tuple(fc.constantFrom('IN', 'NOT IN'), constant, constant).map(([word, a, b]) => `${name} ${word} (${a}, ${b})`),
  );
const ordering = (name, constant) =>
  fc.oneof(
    fc.tuple(fc.constantFrom('<', '<=', '>', '>='), constant).map(([operator, one]) => `${name} ${operator} ${one}`),
    fc
      .tuple(fc.constantFrom('BETWEEN', 'NOT BETWEEN'), constant, constant)
      .map(([word, a, b]) => `${name} ${word} ${a} AND ${b}`),
  );
const plain = fc.oneof(equality('ms', number), ordering('ms', number), equality('level', text));
const notPlain = fc.oneof(
  equality('mixed', fc.oneof(number, text)),
  equality('level', fc.oneof(number, fc.constant("'2026-01-31 00:00'"))),
  ordering('level', text),
  equality('host', text),
  plain.map((one) => `NOT (${one})`),
);
const junction = fc.constantFrom('AND', 'OR');
const joined = (first) =>
  fc.oneof(
    first,
    fc.tuple(first, junction, plain, junction, plain).map((parts) => parts.join(' ')),
    fc.tuple(first, plain, plain).map(([a, b, c]) => `(${a} OR ${b}) AND ${c}`),
  );

test('a filter finds the same events in memory as in ClickHouse', async () => {
  const agent = await server.agent();
  await agent.call('load_tier', { domain, into: 'events', rows });
  const search = (filter) => agent.call('search_events', { domain, filter, limit: 100 });
  const check = async (filter) => {
    const stored = await search(`(${filter}) AND message LIKE '%'`);
    await search(filter);
    await search(filter);
    const again = await search(filter);
    expect(stored.precision.index_hint).not.toBe(FROM_MEMORY);
    expect([again.total, again.rows_preview], filter).toEqual([stored.total, stored.rows_preview]);
    return again.precision.index_hint;
  };
  for (const filter of fc.sample(joined(plain), { seed: 3, numRuns: 120 })) {
    expect(await check(filter), filter).toBe(FROM_MEMORY);
  }
  for (const filter of fc.sample(joined(notPlain), { seed: 3, numRuns: 40 })) await check(filter);
});

test('a filter that was answered from memory sees the next write', async () => {
  const agent = await server.agent();
  const load = (row) => agent.call('load_tier', { domain, into: 'events', rows: [{ message: 'served', ...row }] });
  const search = () => agent.call('search_events', { domain, filter: 'ms > 5' });
  await load({ ms: 6 });
  await search();
  await search();
  expect(await search()).toMatchObject({ total: 1, precision: { index_hint: FROM_MEMORY } });
  await load({ MS: '7' });
  for (let read = 0; read < 4; read += 1) expect((await search()).total).toBe(2);
});
