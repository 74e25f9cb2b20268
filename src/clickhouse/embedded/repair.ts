import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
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
