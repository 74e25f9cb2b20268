/** On an ext4 image that is told to drop whatever it has not synced, as a power cut would. Mounting it needs root. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { type Agent, inline } from '../support/agent.ts';
import { condaEnvironment } from '../support/conda.ts';
import { startCistern } from '../support/server.ts';
import { temporaryFolder } from '../support/workspace.ts';

/** EXT4_IOC_SHUTDOWN, with the flag that flushes neither the journal nor the data. */
const SHUT_DOWN =
  "import fcntl, os, struct, sys; fcntl.ioctl(os.open(sys.argv[1], 0), 0x8004587D, struct.pack('I', 2))";
/** Longer than ClickHouse keeps the sources of a merge, and shorter than Linux keeps a write to itself. */
const SOURCES_GONE_MS = 6000;
const domain = 'sre';

let [folder, image, disk, python] = ['', '', '', ''];
let server: Awaited<ReturnType<typeof startCistern>>;
let agent: Agent;
let written = 0;

async function start() {
  execFileSync('mount', ['-o', 'loop', image, disk]);
  server = await startCistern({ CISTERN_DATA_DIR: join(disk, 'data') });
  agent = await server.agent('owner');
}

async function stop() {
  await server.stop('SIGKILL');
  await agent.client.close();
  // Its children end a moment later.
  await vi.waitFor(() => execFileSync('umount', [disk], { stdio: 'ignore' }), { timeout: 60_000 });
}

async function cutPower() {
  execFileSync(python, ['-I', '-c', SHUT_DOWN, disk]);
  await stop();
  await start();
}

async function write(times) {
  for (const end = written + times; written < end; written += 1) {
    const [n, id, user_id] = [written, String(written), `user-${written % 2}`];
    await agent.call('remember_dataset', { name: 'kept', mode: 'append', source: inline([{ n }]) });
    await agent.call('load_tier', { domain, into: 'events', rows: [{ id, message: 'up' }] });
    await agent.call('load_tier', { domain, into: 'entities', rows: [{ id }] });
    await agent.call('load_tier', { domain, into: 'edges', rows: [{ src: id, dst: '0', relation: 'follows' }] });
    await agent.call('add_messages', { user_id, session_id: user_id, messages: [{ role: 'user', content: id }] });
  }
}

async function expectAll(hasTurn = (_) => true) {
  const all = Array.from({ length: written }, (_, n) => n);
  const numbers = async (column, table) => (await agent.rows(`SELECT ${column}::int FROM ${table} ORDER BY 1`)).flat();
  expect(await numbers('n', 'kept')).toEqual(all);
  expect(await numbers('id', 'hot.events')).toEqual(all);
  expect(await numbers('id', 'graph.entities')).toEqual(all);
  expect(await numbers('src', 'graph.edges')).toEqual(all);
  expect(await numbers('content', 'hot.messages')).toEqual(all.filter(hasTurn));
  expect(await numbers('body', 'warm.records')).toEqual(all.filter(hasTurn));
}

beforeAll(async () => {
  python = join(await condaEnvironment('python'), 'bin', 'python');
  folder = await temporaryFolder();
  [image, disk] = [join(folder, 'image'), join(folder, 'disk')];
  mkdirSync(disk);
  execFileSync('mkfs.ext4', ['-q', image, '1G']);
  await start();
});

afterAll(async () => {
  if (server) await stop();
  rmSync(folder, { recursive: true });
});

test('the very first writes outlast a power cut', async () => {
  await write(1);
  await cutPower();
  await expectAll();
});

test('so do rows whose parts are being merged', async () => {
  await write(15);
  await cutPower();
  await expectAll();
});

test('so do rows whose parts were merged, and have been removed', async () => {
  await write(15);
  await sleep(SOURCES_GONE_MS);
  await write(1);
  await cutPower();
  await expectAll();
});

test('an erasure stays done, and the rows beside the erased ones stay', async () => {
  const isOther = (n) => n % 2 === 1;
  await agent.call('forget_memory', { user_id: 'user-0' });
  await cutPower();
  await expectAll(isOther);
});
