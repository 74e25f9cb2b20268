import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../src/common/log.ts';
import { Registry } from '../../src/registry/registry.ts';
import { sqliteBackend } from '../../src/registry/sqlite/backend.ts';

test("a scrub clears the stale copies that SQLite's secure_delete leaves, and harms no row", async () => {
  const folder = await mkdtemp(join(tmpdir(), 'cistern-scrub-'));
  const path = join(folder, 'registry.sqlite');
  const registry = await Registry.open(sqliteBackend(path));
  onTestFinished(() => registry.close().then(() => rm(folder, { recursive: true })));
  const rows = Array.from({ length: 3000 }, (_, n) => ({
    name: `<${(n * 7919) % 3001}>`,
    value: 'x'.repeat((n * 31) % 400),
  }));
  const isErased = (_, n) => n % 3 > 0;
  await registry.db.transaction().execute(async (tx) => {
    await tx.deleteFrom('meta').execute();
    for (const row of rows) await tx.insertInto('meta').values(row).execute();
    for (const { name } of rows.filter(isErased)) await tx.deleteFrom('meta').where('name', '=', name).execute();
  });
  const leftAfter = async (tables) => {
    expect(await registry.scrub(tables)).toBe(true);
    const names = new Set((await readFile(path, 'latin1')).match(/<\d+>/g));
    return rows.filter(isErased).filter(({ name }) => names.has(name));
  };
  expect(await leftAfter([])).not.toEqual([]);
  expect(await leftAfter(['meta'])).toEqual([]);
  expect((await sql`PRAGMA integrity_check`.execute(registry.db)).rows).toEqual([{ integrity_check: 'ok' }]);
  const kept = await registry.db.selectFrom('meta').selectAll().orderBy(sql`rowid`).execute();
  expect(kept).toEqual(rows.filter((row, n) => !isErased(row, n)));
});

test("the log keeps a back end's error without the statement or the row that it quotes", () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const cause = new Error(
    "Code: 241. Memory limit exceeded in scope SELECT 1 WHERE body = 'private'. (MEMORY_LIMIT_EXCEEDED)",
  );
  const err = Object.assign(new Error('It can\'t parse "private', { cause }), { sql: 'private', code: 'ER_PARSE' });
  createLogger('info').error({ err }, 'Failed.');
  const [line] = write.mock.calls[0];
  expect(line).not.toContain('private');
  expect(JSON.parse(line).err).toMatchObject({
    code: 'ER_PARSE',
    message: "It can't parse …",
    stack: expect.stringContaining('scrub.test.ts'),
    cause: { message: expect.stringMatching(/^Code: 241.*… \(MEMORY_LIMIT_EXCEEDED\)$/) },
  });
});
