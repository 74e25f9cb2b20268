import { spawnSync } from 'node:child_process';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startCistern, useCistern } from '../support/server.ts';

const ENDLESS = 'SELECT sum(hash(a.range + b.range)) AS total FROM range(1000000000) a, range(1000000000) b';
const PATIENTLY = { timeout: 60_000, interval: 200 };

async function start(settings = {}) {
  const server = await startCistern(settings);
  onTestFinished(() => server.close());
  return server;
}

/** The live processes, without those that only wait to be reaped. */
function processes() {
  return spawnSync('ps', ['-A', '-o', 'pid=,ppid=,rss=,time=,stat='], { encoding: 'utf8' })
    .stdout.trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , , state]) => !state.startsWith('Z'))
    .map(([pid, parent, kilobytes, time]) => ({
      pid: Number(pid),
      parent: Number(parent),
      megabytes: kilobytes / 1024,
      cpuSeconds: time.split(':').reduce((total, part) => total * 60 + Number(part), 0),
    }));
}

const workersOf = (server) => processes().filter(({ parent }) => parent === server.pid());

/** The worker that runs an endless query, known by using more processor time than a start takes. */
function busyWorker(server) {
  return vi.waitUntil(() => workersOf(server).find(({ cpuSeconds }) => cpuSeconds >= 2), PATIENTLY);
}

describe('memory', () => {
  test('a query that ignores the limit is stopped, while other calls go on', async () => {
    const server = await start({ CISTERN_MEMORY_MB: '1024' });
    const [greedy, other] = [await server.agent(), await server.agent()];
    await other.remember('t', [{ n: 1 }, { n: 2 }]);
    let ended = false;
    const failure = greedy.failure('query_memory', { sql: 'select len(range(100000000))' }).finally(() => {
      ended = true;
    });
    let peak = 0;
    do {
      expect(await other.rows('SELECT sum(n) FROM t')).toEqual([[3]]);
      peak = Math.max(
        peak,
        workersOf(server).reduce((total, { megabytes }) => total + megabytes, 0),
      );
    } while (!ended);
    expect(await failure).toMatchObject({ code: 'limit_exceeded', message: expect.stringContaining('memory') });
    expect(peak).toBeLessThan(1024);
    expect(await greedy.rows('SELECT 1')).toEqual([[1]]);
  });

  test('a sort and a grouping larger than a share spill to disk', { timeout: 600_000 }, async () => {
    const agent = await (await start({ CISTERN_MEMORY_MB: '768' })).agent();
    // 500 MB of text, for a worker with 384 MB.
    const count = 2_500_000;
    const texts = `SELECT repeat(lpad((range * 7919 % ${count})::VARCHAR, 10, '0'), 20) AS text FROM range(${count})`;
    const sorted = await agent.call('derive_dataset', { new_name: 'sorted', sql: `${texts} ORDER BY text DESC` });
    expect(sorted.row_count).toBe(count);
    const last = await agent.call('recall_dataset', { name: 'sorted', offset: count - 1 });
    expect(last.rows).toEqual([['0'.repeat(200)]]);
    const groups = 'SELECT count(*), max(n) FROM (SELECT text, count(*) AS n FROM sorted GROUP BY text)';
    expect(await agent.rows(groups)).toEqual([[count, 1]]);
  });

  test('a preview of many huge cells is shortened, not refused', async () => {
    const agent = await (await start({ CISTERN_MEMORY_MB: '2048' })).agent();
    for (const cell of ["repeat('é', 500000) || range", 'range(range, 150000)']) {
      const preview = await agent.call('query_memory', { sql: `SELECT ${cell} FROM range(101)` });
      expect(preview).toMatchObject({
        truncated: true,
        warnings: [expect.anything(), expect.stringMatching(/shortened/)],
      });
    }
  });
});

// With DuckDB's I/O threads on, some of these never returned.
test('an export that fails after writing much always returns its error', async () => {
  const agent = await (await start()).agent();
  const sql = "SELECT CAST(if(range < 99999, '1', 'last') AS INTEGER), repeat('x', 100) FROM range(100000)";
  for (const fmt of Array(25).fill(['csv', 'json']).flat()) {
    expect(await agent.failure('export_dataset', { sql, fmt })).toMatchObject({ code: 'sql_error' });
  }
});

describe('the query timeout', () => {
  const server = useCistern({ CISTERN_QUERY_TIMEOUT_SECONDS: '3', CISTERN_WORKERS: '1' });

  test.each([
    ['query_memory', {}],
    ['derive_dataset', { new_name: 'never' }],
    ['export_dataset', {}],
  ])('ends %s and frees its worker', async (tool, args) => {
    const agent = await server.agent();
    expect(await agent.failure(tool, { ...args, sql: ENDLESS })).toMatchObject({ code: 'timeout' });
    // On a busy machine even this query can pass so short a limit.
    await vi.waitFor(async () => expect(await agent.rows('SELECT 1')).toEqual([[1]]), PATIENTLY);
    expect((await agent.call('list_memory')).datasets).toEqual([]);
  });
});

describe('a running query', () => {
  test('stops when its caller goes away', async () => {
    const server = await start({ CISTERN_WORKERS: '1' });
    const agent = await server.agent();
    const caller = new AbortController();
    const abandoned = agent.call('derive_dataset', { new_name: 'never', sql: ENDLESS }, { signal: caller.signal });
    await busyWorker(server);
    caller.abort();
    await expect(abandoned).rejects.toThrow();
    // The only worker can answer this only once the endless query has stopped.
    expect(await agent.rows('SELECT 1')).toEqual([[1]]);
    expect((await agent.call('list_memory')).datasets).toEqual([]);
  });

  test("leaves a worker for others, however many of its tenant's wait behind it", async () => {
    const server = await start({ CISTERN_WORKERS: '2' });
    const [greedy, other] = [await server.agent(), await server.agent()];
    const caller = new AbortController();
    const endless = Promise.allSettled(
      [1, 2, 3].map(() => greedy.call('query_memory', { sql: ENDLESS }, { signal: caller.signal })),
    );
    await busyWorker(server);
    expect(await other.rows('SELECT 1')).toEqual([[1]]);
    caller.abort();
    await endless;
  });

  test('fails clearly when its worker dies, and the next one works', async () => {
    const server = await start();
    const agent = await server.agent();
    const failure = agent.failure('query_memory', { sql: ENDLESS });
    process.kill((await busyWorker(server)).pid, 'SIGKILL');
    expect(await failure).toMatchObject({ code: 'unavailable', message: expect.stringContaining('worker') });
    expect(await agent.rows('SELECT 1')).toEqual([[1]]);
  });

  test('ends with a killed server, as idle workers do', async () => {
    const server = await start();
    const agent = await server.agent();
    const lost = Promise.allSettled([agent.call('query_memory', { sql: ENDLESS })]);
    await busyWorker(server);
    const pids = workersOf(server).map(({ pid }) => pid);
    await server.stop('SIGKILL');
    await vi.waitFor(() => expect(processes().filter(({ pid }) => pids.includes(pid))).toEqual([]), PATIENTLY);
    await agent.client.close();
    await lost;
  });
});
