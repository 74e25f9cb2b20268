import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { newId } from '../../common/ids.ts';
import { ask } from '../condition.ts';
import type { Driver } from '../driver.ts';
import { FAILED_WRITE_MARK } from './protocol.ts';

/**
 * ClickHouse writes some small files without checking that they arrived, and then cannot start on what a full disk left
 * of them. None that is removed here holds rows, or a deletion that was acknowledged and has yet to be applied.
 */
export async function removeHalfWritten(folder: string): Promise<void> {
  for (const parent of [join(folder, 'metadata'), ...(await storeFolders(folder))]) {
    for (const path of await entriesOf(parent)) {
      if (await isHalfWritten(path)) await rm(path, { force: true });
    }
  }
}

/** For after a start, which has set them aside. They take room, and no erasure reaches them. Other damage is kept. */
export async function removeBrokenParts(folder: string): Promise<void> {
  const mark = join(folder, FAILED_WRITE_MARK);
  if (!existsSync(mark)) return;
  for (const table of await storeFolders(folder)) {
    const broken = (await entriesOf(join(table, 'detached'))).filter((part) => basename(part).startsWith('broken'));
    for (const part of broken) await rm(part, { recursive: true, force: true });
  }
  await rm(mark, { force: true });
}

/**
 * Lets a start go back to the sources of a cut-off part, however large. Their lifetime is counted in whole seconds, so
 * only two keep them for at least one.
 */
export async function allowRecovery(driver: Driver): Promise<void> {
  const tables = await ask(
    driver,
    `SELECT name FROM system.tables WHERE database = currentDatabase() AND match(engine_full, 'old_parts_lifetime = 1\\\\b')`,
  );
  for (const table of tables.split('\n').filter(Boolean)) {
    const sql = `ALTER TABLE ${table} MODIFY SETTING old_parts_lifetime = 2, max_suspicious_broken_parts_bytes = ${2 ** 50}`;
    await driver.run({ id: newId(), sql, settings: {} });
  }
}

async function storeFolders(folder: string): Promise<string[]> {
  return (await Promise.all((await entriesOf(join(folder, 'store'))).map(entriesOf))).flat();
}

async function isHalfWritten(path: string): Promise<boolean> {
  const text = (): Promise<string> => readFile(path, 'utf8');
  // Only the line break shows that the condition is whole, and a part of it would delete more.
  if (/\/mutation_\d+\.txt$/.test(path))
    return !/^format version: .+\ncreate time: .+\ncommands: .+\n(.+\n)*$/.test(await text());
  if (/\/format_version\.txt$|\.sql$/.test(path)) return (await text()) === '';
  return path.endsWith('.sql.tmp');
}

async function entriesOf(folder: string): Promise<string[]> {
  return existsSync(folder) ? (await readdir(folder)).map((name) => join(folder, name)) : [];
}
