import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { newFolder } from '../cli/processes.ts';
import { runCommand, useCistern } from '../support/server.ts';

const server = useCistern({ CISTERN_UPLOAD_PART_MB: '1' });

const PART = 2 ** 20;
/** Three parts, which are cut within rows. */
const FILE = Buffer.from(`id,note\n${Array.from({ length: 2500 }, (_, id) => `${id},${'x'.repeat(999)}\n`).join('')}`);
const TOTALS = [[2500, 3_123_750, 999]];
const totals = (agent) => agent.rows('SELECT count(*), CAST(sum(id) AS bigint), min(length(note)) FROM t');
const put = (url, body) => fetch(url, { method: 'PUT', body });

async function start(sizeBytes?) {
  const agent = await server.agent();
  const reply = await agent.call('start_large_upload', { name: 't', size_bytes: sizeBytes });
  return { agent, reply, request: { name: 't', source: { kind: 'upload_handle', handle: reply.upload_handle } } };
}

async function savedFile() {
  const path = join(await newFolder(), 't.csv');
  await writeFile(path, FILE);
  return path;
}

test('a file past its stated size is refused, and the one that is PUT after it is the one remembered', async () => {
  const agent = await server.agent();
  const started = await agent.call('start_large_upload', { name: 'rows', size_bytes: 8 });
  const request = { name: 'rows', source: { kind: 'upload_handle', handle: started.upload_handle } };

  await put(started.presigned_url, 'id\n1\n2\n3\n');
  expect(await agent.failure('remember_dataset', request)).toMatchObject({ code: 'limit_exceeded' });
  await put(started.presigned_url, 'id\nx\ny\n');
  const unreadable = await agent.failure('remember_dataset', { ...request, types: { id: 'bigint' } });
  expect(unreadable.code).toBe('bad_data');
  await put(started.presigned_url, 'id\n7\n8\n');
  await agent.call('remember_dataset', request);
  expect(await agent.rows('SELECT id FROM "rows" ORDER BY id')).toEqual([[7], [8]]);
});

describe('an upload in parts', () => {
  test('names a missing or short part, and is joined once they are mended', async () => {
    const { agent, reply, request } = await start(FILE.length);
    expect([reply.part_size_bytes, reply.part_urls.length]).toEqual([PART, 3]);
    const send = (index, bytes = PART) =>
      put(reply.part_urls[index], FILE.subarray(index * PART, index * PART + bytes));
    await Promise.all([send(2), send(0, 10)]);
    expect((await agent.failure('remember_dataset', request)).message).toBe('The upload lacks part 2 of 3.');
    await send(1);
    expect((await agent.failure('remember_dataset', request)).message).toMatch(/^Part 1 .* 10 bytes, .* 1048576/);
    await send(0);
    await agent.call('remember_dataset', request);
    expect(await totals(agent)).toEqual(TOTALS);
  });

  test('is offered only past the part size, and in a reply under 32 KB', async () => {
    expect((await start(PART)).reply).not.toHaveProperty('part_urls');
    const sizeBytes = 100 * 2 ** 30;
    const { reply } = await start(sizeBytes);
    expect(JSON.stringify(reply).length).toBeLessThan(32_000);
    expect(reply.part_urls).toHaveLength(Math.ceil(sizeBytes / reply.part_size_bytes));
    expect(reply.part_size_bytes).toBeLessThanOrEqual(5 * 2 ** 30);
  });
});

test.each([
  ['whole', undefined, (reply) => [reply.presigned_url]],
  ['in parts', FILE.length, (reply) => [String(reply.part_size_bytes), ...reply.part_urls]],
])('the curl script sends a file %s', async (_, sizeBytes, linksOf) => {
  const { agent, reply, request } = await start(sizeBytes);
  await promisify(execFile)('sh', ['scripts/upload.sh', await savedFile(), ...linksOf(reply)]);
  await agent.call('remember_dataset', request);
  expect(await totals(agent)).toEqual(TOTALS);
});

test('a file survives `cistern upload` and `cistern download`', async () => {
  const [agent, path] = [await server.agent(), await savedFile()];
  const run = (...args) => runCommand(server.env, [...args, '--url', server.url, '--tenant', agent.tenant]);
  expect(await run('upload', path)).toMatchObject({ status: 0 });
  const sql = 'SELECT * FROM t ORDER BY id';
  expect(await run('download', '--sql', sql, '-o', `${path}.csv`)).toMatchObject({ status: 0 });
  expect((await readFile(`${path}.csv`, 'utf8')).replaceAll('"', '') === FILE.toString()).toBe(true);
});

describe('the browser page', () => {
  test('takes a whole file on this server, and then says that the link is spent', async () => {
    const { agent, reply, request } = await start(FILE.length);
    expect(new URL(reply.browser_url).origin).toBe(server.url);
    const page = await fetch(reply.browser_url);
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'sha256-/);
    expect(await page.text()).toContain('type="file"');
    expect((await put(reply.browser_url, FILE)).status).toBe(200);
    await agent.call('remember_dataset', request);
    expect(await totals(agent)).toEqual(TOTALS);
    for (const spent of [await fetch(reply.browser_url), await put(reply.browser_url, 'n')]) {
      expect([spent.status, await spent.text()]).toEqual([404, expect.stringContaining('already been used')]);
    }
  });

  test('refuses a changed link, and a file past the stated size', async () => {
    const [{ reply }, other] = [await start(4), await start()];
    const changed = reply.browser_url.replace(reply.upload_handle, other.reply.upload_handle);
    expect(await (await fetch(changed)).text()).toContain('<h1>This link is not valid.</h1>');
    expect((await put(changed, 'n')).status).toBe(403);
    expect((await put(reply.browser_url, 'n\n1\n2\n')).status).toBe(413);
  });
});

test('the longest name in another script goes up, and comes down as the name of a file and of its sheet', async () => {
  const agent = await server.agent();
  const name = `scratch.${'𠮷'.repeat(50)}`;
  await agent.call('remember_dataset', { name, source: await agent.upload('n\n1\n') });
  const { presigned_url: link } = await agent.call('export_dataset', { name, fmt: 'xlsx' });
  expect(link).toMatch(/^[!-~]+$/);
  const response = await fetch(link);
  expect(response.headers.get('content-disposition')).toBe(
    `attachment; filename="scratch.${'_'.repeat(50)}.xlsx"; filename*=UTF-8''${encodeURIComponent(name)}.xlsx`,
  );
  const source = await agent.upload(await response.arrayBuffer());
  await agent.call('remember_dataset', { name: 'back', source, options: { sheet: `scratch.${'𠮷'.repeat(11)}` } });
  expect(await agent.rows('SELECT n FROM back')).toEqual([[1]]);

  await agent.call('forget_dataset', { name, purge: true });
  expect((await fetch(link)).status).toBe(404);
});
