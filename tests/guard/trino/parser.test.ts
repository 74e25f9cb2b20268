import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { TrinoParser } from '../../../src/engines/trino/parser/parser.ts';
import { MAX_SQL_NESTING } from '../../../src/guard/size.ts';

const NEVER = new AbortController().signal;

/** Within the guard's limits, and seconds of work. */
const HEAVY = `SELECT ${'(1+1),'.repeat(80_000)}1`;

function open(limits = {}) {
  const parser = new TrinoParser({ seconds: 100, ...limits });
  onTestFinished(() => parser.close());
  return parser;
}

const expectWorking = async (parser) =>
  expect(await parser.readFacts('TABLE orders', NEVER)).toMatchObject({ tables: [{ parts: ['orders'] }] });

test('a heavy text holds up no ordinary one, and a cancel ends it', async () => {
  const parser = open();
  const caller = new AbortController();
  const heavy = parser.readFacts(HEAVY, caller.signal).catch((error) => error);
  await expectWorking(parser);
  caller.abort('gave up');
  expect(await heavy).toBe('gave up');
  expect(await parser.readFacts(`SELECT 1 ${' '.repeat(50_000)}`, NEVER)).toMatchObject({ statement: 'query' });
});

test('tenants take turns', async () => {
  const parser = open();
  const served = [];
  // Padded, so that all of them wait for the same thread.
  const read = (tenant) => parser.readFacts('SELECT 1'.padEnd(50_000), NEVER, tenant).then(() => served.push(tenant));
  await Promise.all(['a', 'a', 'a', 'b'].map(read));
  expect(served).toEqual(['a', 'b', 'a', 'a']);
});

test('a text that needs too much time is a limit', async () => {
  await expect(open({ seconds: 0.01 }).readFacts(HEAVY, NEVER)).rejects.toMatchObject({
    code: 'limit_exceeded',
    message: expect.stringContaining('more than 0.01 s'),
  });
});

test.each([
  ['memory', HEAVY, { memoryMb: 64 }, 'more than 64 MB'],
  ['depth', `SELECT ${'NOT '.repeat(100_000)}true`, {}, 'more levels'],
])('a text that needs too much %s is a limit, and the parser goes on', async (_, sql, limits, need) => {
  const parser = open(limits);
  await expect(parser.readFacts(sql, NEVER)).rejects.toMatchObject({
    code: 'limit_exceeded',
    message: expect.stringContaining(need),
  });
  await expectWorking(parser);
});

test('the deepest brackets that the guard allows, and a long list, are read', async () => {
  const parser = open();
  const deep = `${'SELECT * FROM ('.repeat(MAX_SQL_NESTING)}TABLE a${')'.repeat(MAX_SQL_NESTING)}`;
  const long = `SELECT 1 FROM a WHERE x IN (${Array.from({ length: 10_000 }, (_, n) => n)})`;
  for (const sql of [deep, long]) expect((await parser.readFacts(sql, NEVER)).tables).toHaveLength(1);
});

test('closing fails the texts that wait, and later ones', async () => {
  const parser = open();
  const waiting = Promise.allSettled([parser.readFacts(HEAVY, NEVER), parser.readFacts(HEAVY, NEVER)]);
  await parser.close();
  expect((await waiting).map(({ reason }) => reason.code)).toEqual(['unavailable', 'unavailable']);
  await expect(parser.readFacts('SELECT 1', NEVER)).rejects.toMatchObject({ code: 'unavailable' });
});

test('the built parser runs on plain Node, and lets the process end without being closed', async () => {
  const built = new URL('../../../dist/src/engines/trino/parser/parser.js', import.meta.url);
  const script = `const { TrinoParser } = await import(${JSON.stringify(built)});
    console.log((await new TrinoParser().readFacts('SELECT 1', new AbortController().signal)).dialect);`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script]);
  expect(stdout.trim()).toBe('trino');
});
