import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runCommand } from './server.ts';

const TIER_TABLES = ['hot.events', 'hot.messages', 'warm.records', 'graph.entities'];
const FIRST_WRITE = ['orders', [{ id: 1, total: 1.5 }], { tags: ['sales'], idempotency_key: 'first' }];

export async function commandJson(env, args) {
  const { status, stdout, stderr } = await runCommand(env, [...args, '--json']);
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** A little of everything that a backup must hold. */
export async function fill(server) {
  const file = join(server.dataDir, 'zips.csv');
  await writeFile(file, 'zip\n00501\n');
  const loading = commandJson(server.env, ['reference', 'load', 'ref_geo.zips', file]);
  const agent = await server.agent('acme');
  await agent.remember(...FIRST_WRITE);
  await agent.remember('orders', [{ id: 2, total: 2.25, note: 'é' }], { mode: 'append' });
  await agent.call('derive_dataset', { new_name: 'sums', sql: 'SELECT sum(total) AS total FROM orders' });
  await agent.remember('orders', [{ id: 3, total: 9 }], { mode: 'replace' });
  await agent.remember('gone', [{ a: 1 }]);
  await agent.call('forget_dataset', { name: 'gone' });
  await agent.remember('gone', [{ b: 2 }]);
  await (await server.agent('other')).remember('orders', [{ nested: { a: [1, 2] } }]);
  const tables = {
    events: [{ message: 'é\u2028\n' }, { message: 'twin' }, { message: 'twin' }],
    records: [{ id: 'r', body: 'a pump' }],
    entities: [{ id: 'a' }],
  };
  for (const [into, rows] of Object.entries(tables)) await agent.call('load_tier', { domain: 'd', into, rows });
  await agent.call('add_messages', { user_id: 'u', session_id: 's', messages: [{ role: 'user', content: 'Hello' }] });
  await loading;
}

/** What callers can see of it. */
export async function picture(server) {
  const [agent, other] = [await server.agent('acme'), await server.agent('other')];
  const tables = ['orders', '"orders@1"', '"orders@2"', 'sums', 'gone', 'ref_geo.zips', ...TIER_TABLES];
  return {
    audited: await agent.call('read_audit', { tool: 'derive_dataset' }),
    listed: await agent.call('list_memory'),
    inspected: await Promise.all(['orders', 'sums'].map((name) => agent.call('inspect_dataset', { name }))),
    rows: await Promise.all(tables.map((table) => agent.rows(`SELECT * FROM ${table} ORDER BY ALL`))),
    others: await other.rows('SELECT * FROM orders'),
    retried: await agent.remember(...FIRST_WRITE),
  };
}
