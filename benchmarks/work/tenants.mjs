import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { p99, sample } from '../support/samples.mjs';

const TENANTS = 50;
const RUNAWAY = 'SELECT max(a.price * b.price + a.id) FROM big AS a, big AS b';

/** Every tenant calls without a pause, and any error ends the run. Here "bare" is the same load without the runaway. */
export async function tenants({ site, inputs, report }) {
  await site.withTables(await inputs.tables('big'), async (server) => {
    const clients = [];
    for (let id = 0; id < TENANTS; id += 1) {
      const { call } = await server.connect(`small-${id}`);
      await call('remember_dataset', { name: 'own', source: { kind: 'inline', records: Array(100).fill({ id }) } });
      clients.push(call);
    }
    const load = async () => (await Promise.all(clients.map(smallCalls))).flat();

    const bare = await load();
    const stop = new AbortController();
    const runaway = server.call('query_memory', { sql: RUNAWAY }, stop.signal).catch((error) => error);
    await sleep(1000);
    const cistern = await load();
    assert.equal(await Promise.race([runaway, sleep(0, 'running')]), 'running');
    stop.abort();
    report({ work: `${TENANTS} tenants beside a runaway join, by p99`, cistern, bare, figure: p99, times: 10 });
  });
}

async function smallCalls(call, id) {
  const calls = {
    query: () => call('query_memory', { sql: 'SELECT id, count(*) FROM own GROUP BY id' }),
    list: () => call('list_memory', {}),
    preview: () => call('recall_dataset', { name: 'own', limit: 1 }),
  };
  const check = ({ query, list, preview }) =>
    assert.deepEqual([query.rows, list.datasets.length, preview.rows], [[[id, 100]], 1, [[id]]]);
  return Object.values(await sample(calls, { count: 20, check })).flat();
}
