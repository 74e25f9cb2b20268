import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { runCommand, startCistern } from '../support/server.ts';
import { openProxy } from './breaking-proxy.ts';
import { cistern, cisternJson, newFolder } from './processes.ts';

const LARGE = `id,note\n${Array.from({ length: 2500 }, (_, id) => `${id},${'x'.repeat(999)}\n`).join('')}`;

async function folderWith(files) {
  const folder = await newFolder();
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  return (name = '') => join(folder, name);
}

test('with no server, files are named after themselves and come back', async () => {
  const [data, at] = [
    await newFolder(),
    await folderWith({ 'Café Sales.csv': 'n\n1\n2\n', '2026.csv': 'n\n3\n', '売上.csv': 'n\n4\n' }),
  ];
  const { uploads } = await cisternJson(data, [
    'upload',
    at('Café Sales.csv'),
    at('2026.csv'),
    at('売上.csv'),
    '--tags',
    'a,b',
  ]);
  expect(uploads).toMatchObject([
    { name: 'cafe_sales', row_count: 2, tags: ['a', 'b'] },
    { name: 't_2026', row_count: 1 },
    { name: '売上', row_count: 1 },
  ]);
  const { stdout, stderr } = await cistern(data, ['download', 'cafe_sales', '-o', at('out.json')]);
  expect([stdout, stderr]).toEqual([expect.stringContaining('2 rows'), expect.stringContaining('100%')]);
  expect(JSON.parse(await readFile(at('out.json'), 'utf8'))).toEqual([{ n: 1 }, { n: 2 }]);
});

test("an upload outlives the data folder's owner", async () => {
  const [proxy, at] = [await openProxy(), await folderWith({ 't.csv': 'n\n1\n' })];
  const owner = await startCistern({ CISTERN_PUBLIC_URL: proxy.url });
  onTestFinished(() => owner.close());
  proxy.faults.push({ on: /^PUT/, fault: 'hold' });
  const uploaded = cisternJson(owner.dataDir, ['upload', at('t.csv')]);
  await expect.poll(() => proxy.seen, { timeout: 30_000 }).toHaveLength(1);
  await owner.stop();
  proxy.close();
  expect((await uploaded).uploads).toMatchObject([{ name: 't', version: 1, row_count: 1 }]);
});

test('an expired browser link says so', async () => {
  const server = await startCistern({ CISTERN_LINK_SECONDS: '1' });
  onTestFinished(() => server.close());
  const { browser_url: url } = await (await server.agent()).call('start_large_upload', { name: 't' });
  await expect.poll(async () => (await fetch(url)).text(), { timeout: 30_000 }).toContain('<h1>This link has expired.');
});

describe('against a remote server', () => {
  let proxy: Awaited<ReturnType<typeof openProxy>>;
  let server: Awaited<ReturnType<typeof startCistern>>;
  beforeAll(async () => {
    proxy = await openProxy();
    server = await startCistern({ CISTERN_PUBLIC_URL: proxy.url, CISTERN_UPLOAD_PART_MB: '1' });
    proxy.target = server.url;
  });
  afterAll(async () => {
    proxy.close();
    await server.close();
  });

  async function client(faults = []) {
    const agent = await server.agent();
    Object.assign(proxy, { faults, seen: [] });
    return { agent, run: (...args) => runCommand(server.env, [...args, '--url', proxy.url, '--tenant', agent.tenant]) };
  }
  const puts = () => proxy.seen.filter(({ line }) => line.startsWith('PUT'));

  test('several files replace one dataset together', async () => {
    const [{ agent, run }, at] = [await client(), await folderWith({ a: 'n\n1\n', b: 'n\n2\n' })];
    await agent.remember('t', [{ n: 9 }]);
    await run('upload', at('a'), at('b'), '--name', 't', '--mode', 'replace', '--type', 'n=varchar');
    expect(await agent.rows('SELECT n FROM t ORDER BY n')).toEqual([['1'], ['2']]);
  });

  test('slips are found before a byte is sent', async () => {
    const [{ agent, run }, at] = [await client(), await folderWith({ 't.csv': 'n\n1\n', 't.tsv': 'n\n1\n' })];
    await agent.remember('t', [{ n: 9 }]);
    for (const [args, complaint] of [
      [['--option', 'sheet=2'], '--mode replace'],
      [['--option', 'shet=2'], '"shet"'],
      [['--mode', 'apend'], '"append"'],
      [[at('t.tsv')], 'would be named "t"'],
      [[at('absent.csv')], 'does not exist'],
    ]) {
      const result = await run('upload', at('t.csv'), ...args);
      expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(complaint) });
    }
    expect(puts()).toEqual([]);
  });

  test('an ambiguous file names the flag that settles it, and warnings are printed', async () => {
    const [{ agent, run }, at] = [
      await client(),
      await folderWith({ 't.csv': 'day,n\n01/03/2025,1\n02/03/2025,N/A\n' }),
    ];
    expect((await run('upload', at('t.csv'))).stderr).toContain('--option date_order=dmy or --option date_order=mdy');
    expect((await run('upload', at('t.csv'), '--option', 'date_order=dmy')).stderr).toContain('warning: ');
    expect(await agent.rows('SELECT min(day) FROM t')).toEqual([['2025-03-01']]);
  });

  test('a broken part is sent again, a lost reply writes nothing twice, and no part is left', async () => {
    const { agent, run } = await client([
      { on: /^PUT .*part2/, fault: 'cut request' },
      { on: /remember_dataset/, fault: 'lose reply' },
    ]);
    const at = await folderWith({ 't.csv': LARGE });
    const result = await run('upload', at('t.csv'), '--mode', 'append');
    expect([result.status, result.stderr.match(/retrying/g).length]).toEqual([0, 2]);
    expect(puts().map(({ line }) => /part(\d)/.exec(line)[1])).toEqual(['1', '2', '2', '3']);
    expect(await agent.call('inspect_dataset', { name: 't' })).toMatchObject({ version: 1, row_count: 2500 });

    const spent = await fetch(proxy.url + puts()[0].line.slice(4), { method: 'PUT', body: 'late' });
    expect(spent.status).toBe(404);
    const stored = () => readdir(join(server.dataDir, 'store'), { recursive: true });
    await expect.poll(async () => (await stored()).filter((name) => name.includes('.part'))).toEqual([]);
  });

  test('a broken download resumes where it stopped', async () => {
    const [{ agent, run }, at] = [await client(), await folderWith({})];
    await agent.call('remember_dataset', { name: 't', source: await agent.upload(LARGE) });
    const { bytes } = await agent.download({ name: 't', fmt: 'csv' });
    proxy.faults = [{ on: /^GET \/files/, fault: 'cut reply' }];
    expect(await run('download', 't', '-o', at('t.csv'))).toMatchObject({ status: 0 });
    expect(proxy.seen.at(-1).range).toMatch(/^bytes=[1-9]\d*-$/);
    expect((await readFile(at('t.csv'))).equals(bytes)).toBe(true);
  });

  test('a file is replaced only with --force, and only by a whole one', async () => {
    const { agent, run } = await client([
      { on: /^GET \/files/, fault: 'cut reply' },
      { on: /^GET \/files/, fault: 'refuse' },
    ]);
    const at = await folderWith({ 'out.txt': 'mine' });
    await agent.remember('t', [{ n: 1 }]);
    const download = (...flags) => run('download', 't', '-o', at('out.txt'), '--format', 'json', ...flags);
    expect(await download()).toMatchObject({ status: 1, stderr: expect.stringContaining('--force') });
    expect(await download('--force')).toMatchObject({ status: 1, stderr: expect.stringContaining('status 403') });
    expect([await readdir(at()), await readFile(at('out.txt'), 'utf8')]).toEqual([['out.txt'], 'mine']);
    await download('--force');
    expect(JSON.parse(await readFile(at('out.txt'), 'utf8'))).toEqual([{ n: 1 }]);
  });
});
