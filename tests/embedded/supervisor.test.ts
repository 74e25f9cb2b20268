import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { asProcess, asThread } from '../../src/workers/launch.ts';
import { Supervisor } from '../../src/workers/supervisor.ts';
import { temporaryFolder } from '../support/workspace.ts';

const CHILD = `
  import { parentPort } from 'node:worker_threads';
  const send = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));
  let held;
  (parentPort ?? process).on('message', (message) => {
    if (message === 'cancel') return send({ id: held, reply: 'cancelled' });
    const { id, request } = message;
    if (request === 'hold') return void (held = id);
    if (request === 'release') send({ id, reply: 'released' }), send({ id: held, reply: 'held' });
    else if (request === 'spin') for (;;);
    else if (request === 'crash') throw new Error('broken child');
    else send({ notice: 'looking' }), send({ id, reply: process.env[request] ?? 'unset' });
  });
  send({ id: 0 });`;

const folder = await temporaryFolder();
const [entry, unstartable] = [join(folder, 'child.mjs'), join(folder, 'unstartable.mjs')];
await writeFile(entry, CHILD);
await writeFile(unstartable, "throw new Error('no start');");
afterAll(() => rm(folder, { recursive: true }));

describe.each([
  ['process', (path) => asProcess(path, { args: [], secrets: /^CISTERN_/, stderr: 'pipe' })],
  ['thread', (path) => asThread(path, {})],
])('a %s', (_, launchOf) => {
  function supervise(options = {}) {
    const explainEnd = (lastWords) => new Error(`ended: ${lastWords}`);
    const supervisor = new Supervisor({ launch: launchOf(entry), explainEnd, graceMs: 60_000, ...options });
    onTestFinished(() => supervisor.close());
    return supervisor;
  }

  async function started(options = {}) {
    const supervisor = supervise(options);
    await supervisor.start();
    return supervisor;
  }

  test('may reply out of order', async () => {
    const child = await started();
    expect(await Promise.all([child.request('hold'), child.request('release')])).toEqual(['held', 'released']);
  });

  test('sends notices, and sees no secrets', async () => {
    vi.stubEnv('CISTERN_TEST_SECRET', 'secret');
    onTestFinished(() => void vi.unstubAllEnvs());
    const notices = [];
    const child = await started({ onNotice: (notice) => notices.push(notice) });
    expect(await child.request('CISTERN_TEST_SECRET')).toBe('unset');
    expect(notices).toEqual(['looking']);
  });

  test.each([{ signal: AbortSignal.abort() }, { limitMs: 1 }])('lives on if it heeds a cancel %#', async (cancel) => {
    const child = await started();
    expect(await child.request('hold', cancel)).toBe('cancelled');
    expect(child.usable).toBe(true);
  });

  test('is killed if it ignores a cancel', async () => {
    const child = await started({ graceMs: 1 });
    await expect(child.request('spin', { signal: AbortSignal.abort() })).rejects.toThrow('ended');
    expect(child.usable).toBe(false);
  });

  test('that dies fails every request with its last words, until it is started again', async () => {
    const child = await started();
    const failures = await Promise.all(['hold', 'crash'].map((request) => child.request(request).catch(String)));
    expect(failures).toEqual(Array(2).fill(expect.stringContaining('broken child')));
    await expect(child.request('release')).rejects.toThrow('broken child');
    await child.start();
    expect(await child.request('release')).toBe('released');
  });

  test('that is killed can be replaced before it is gone', async () => {
    const child = await started();
    const unanswered = child.request('hold').catch(String);
    child.kill();
    await child.start();
    expect(await unanswered).toContain('ended');
    expect(await child.request('release')).toBe('released');
  });

  test('that cannot start says why', async () => {
    await expect(supervise({ launch: launchOf(unstartable) }).start()).rejects.toThrow('no start');
  });

  test('is not started again once closed', async () => {
    const child = await started();
    await child.close();
    await expect(child.start()).rejects.toMatchObject({ code: 'unavailable' });
  });
});
