import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FileCache } from '../../src/store/s3/cache.ts';
import { scratchFolder, startCall } from './support.ts';

/** Room for ten bytes. An object's bytes are its key, and `arrive` stands for their journey. */
function openCache(arrive = async (_signal) => {}) {
  const folder = scratchFolder();
  const fetched = [];
  const cache = new FileCache(folder, 10, async (key, { path, admit, signal }) => {
    fetched.push(key);
    admit(key.length);
    await arrive(signal);
    await writeFile(path, key);
    return path;
  });
  async function use(...keys) {
    const call = startCall();
    return cache.paths(keys, call).finally(call.end);
  }
  return { cache, fetched, use, folder };
}

function gate() {
  let open = (_?) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test('the least recently used file goes first', async () => {
  const { use, fetched } = openCache();
  for (const key of ['aaaa', 'bbbb', 'aaaa', 'cccc', 'aaaa', 'bbbb']) await use(key);
  expect(fetched).toEqual(['aaaa', 'bbbb', 'cccc', 'bbbb']);
});

test('files in use stay, and the bound holds again when their calls end', async () => {
  const { cache } = openCache();
  const calls = [startCall(), startCall()];
  const paths = [...(await cache.paths(['aaaaaaaa'], calls[0])), ...(await cache.paths(['bbbbbbbb'], calls[1]))];
  expect(paths.map(existsSync)).toEqual([true, true]);
  for (const call of calls) await call.end();
  expect(paths.map(existsSync)).toEqual([false, true]);
});

test('parallel calls share a download, which outlives the one that is cancelled', async () => {
  const { open, opened } = gate();
  const { cache, use, fetched } = openCache(() => opened);
  const first = startCall();
  const cancelled = cache.paths(['aaaa'], first);
  const second = use('aaaa');
  await expect.poll(() => fetched).toHaveLength(1);
  first.cancel(new Error('cancelled'));
  await expect(cancelled).rejects.toThrow('cancelled');
  await first.end();
  open();
  expect(await readFile((await second)[0], 'utf8')).toBe('aaaa');
  expect(fetched).toEqual(['aaaa']);
});

test('a download that nobody waits for is stopped', async () => {
  const started = gate();
  const { cache } = openCache((signal) => {
    started.open(signal);
    return new Promise((_, reject) => signal.addEventListener('abort', reject));
  });
  const call = startCall();
  const paths = cache.paths(['aaaa'], call);
  const signal = await started.opened;
  call.cancel(new Error('cancelled'));
  await expect(paths.finally(call.end)).rejects.toThrow('cancelled');
  expect(signal.aborted).toBe(true);
});

test('a failed download is tried again by the next call', async () => {
  const failures = [new Error('broken')];
  const { use } = openCache(async () => {
    if (failures.length > 0) throw failures.pop();
  });
  await expect(use('aaaaaaaa')).rejects.toThrow('broken');
  expect((await use('aaaaaaaa')).map(existsSync)).toEqual([true]);
});

test('a call that needs more than the bound is told the setting', async () => {
  const { cache, use } = openCache();
  const refusal = { code: 'limit_exceeded', hint: expect.stringContaining('CISTERN_CACHE_MB') };
  await expect(use('a'.repeat(11))).rejects.toMatchObject(refusal);
  const call = startCall();
  await cache.paths(['aaaaaa', 'aaaaaa'], call);
  await expect(cache.paths(['bbbbbb'], { ...call })).rejects.toMatchObject(refusal);
  await call.end();
  expect(await use('bbbbbb')).toHaveLength(1);
});

test('a written file needs no download, and a dropped one lasts until its call ends', async () => {
  const { cache, fetched, folder } = openCache();
  await writeFile(join(folder, 'written'), 'aaaa');
  await cache.adopt('aaaa', join(folder, 'written'), 4);
  const call = startCall();
  const [path] = await cache.paths(['aaaa'], call);
  await cache.drop('aaaa');
  expect([await readFile(path, 'utf8'), fetched]).toEqual(['aaaa', []]);
  await call.end();
  expect(existsSync(path)).toBe(false);
});
