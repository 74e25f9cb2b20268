import { cp, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claimFolder, findOwner } from '../../src/folder/ownership.ts';
import { cistern, cisternJson, inline, newFolder, serve } from './processes.ts';

const ADDRESS = 'http://127.0.0.1:1';

test('a folder has one owner, who is found only while its address is announced', async () => {
  const folder = join(await newFolder(), 'new', 'data');
  expect(await findOwner(folder)).toBeUndefined();
  const claim = await claimFolder(folder);
  expect((await stat(folder)).mode & 0o777).toBe(0o700);
  expect(await claimFolder(folder)).toBeUndefined();
  expect(await findOwner(folder)).toBeUndefined();

  await claim.announce(ADDRESS);
  expect(await findOwner(folder)).toEqual({ url: ADDRESS, pid: process.pid });
  await claim.withdraw();
  expect(await findOwner(folder)).toBeUndefined();
  expect(await claimFolder(folder)).toBeUndefined();

  await claim.release();
  const next = await claimFolder(folder);
  expect(next).toBeDefined();
  await next.release();
});

test('a folder moved from under its owner does not lead to that owner', async () => {
  const parent = await newFolder();
  const claim = await claimFolder(join(parent, 'before'));
  await claim.announce(ADDRESS);
  await rename(join(parent, 'before'), join(parent, 'after'));
  expect(await findOwner(join(parent, 'after'))).toBeUndefined();
  await claim.release();
});

test('a file in place of the folder is refused by name', async () => {
  const file = join(await newFolder(), 'file');
  await writeFile(file, '');
  const { status, stderr } = await cistern(file, ['ls']);
  expect(status).toBe(1);
  expect(stderr).toContain(`Cannot use ${file} as the data folder`);
});

test('a copy of a running folder is served on its own', async () => {
  const [original, copy] = [await newFolder(), await newFolder()];
  await serve(original);
  await cp(original, copy, { recursive: true });
  expect(await findOwner(copy)).toBeUndefined();
  await cisternJson(copy, ['call', 'remember_dataset', JSON.stringify(inline('copied', [{ n: 1 }]))]);
  expect(await cisternJson(original, ['ls'])).toEqual({ datasets: [] });
});

test("a killed owner's address is not followed to the server that now has its port", async () => {
  const [first, second] = [await newFolder(), await newFolder()];
  const killed = await serve(first);
  await killed.stop('SIGKILL');
  const port = new URL(killed.url).port;
  await serve(second, ['--port', port]);

  await cisternJson(first, ['call', 'remember_dataset', JSON.stringify(inline('mine', [{ n: 1 }])), '--port', port]);
  expect((await cisternJson(first, ['ls'])).datasets).toMatchObject([{ name: 'mine' }]);
  expect(await cisternJson(second, ['ls'])).toEqual({ datasets: [] });
});

test('serve names the owner of its folder, or the port that is taken', async () => {
  const folder = await newFolder();
  const { url, child } = await serve(folder);
  const port = new URL(url).port;
  const [owned, taken] = await Promise.all([
    cistern(folder, ['serve']),
    cistern(await newFolder(), ['serve', '--port', port]),
  ]);
  expect([owned.status, taken.status]).toEqual([1, 1]);
  expect(owned.stderr).toContain(`owned by process ${child.pid}, which serves MCP at ${url}/mcp`);
  expect(taken.stderr).toMatch(new RegExp(`${port}.*\nhint: .*--port`));
});

test.each(['SIGINT', 'SIGTERM'])('%s closes the server cleanly', async (signal) => {
  const folder = await newFolder();
  expect(await (await serve(folder)).stop(signal)).toBe(0);
  await expect(stat(join(folder, 'address.json'))).rejects.toThrow('ENOENT');
});
