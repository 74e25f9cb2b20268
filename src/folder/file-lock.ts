import Database from 'libsql';
import { codeOf } from '../common/errors.ts';

/*
 * Node has no file locks, so these are SQLite's, on a database that stays empty. The operating system drops them when
 * the process dies, and a copy of the file is not locked. On POSIX, closing any other descriptor of the file drops the
 * lock too, so its holder must never read it through `fs`.
 */

export interface FileLock {
  release(): void;
}

/** Takes the lock, or gives `undefined` when another holder keeps it for `waitMs`. */
export function lockFile(path: string, waitMs: number): FileLock | undefined {
  return begin(path, `PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE`);
}

/** Asks by reading, so that two askers never take each other for the holder. */
export function isLocked(path: string): boolean {
  const reader = begin(path, 'BEGIN; PRAGMA schema_version');
  reader?.release();
  return reader === undefined;
}

function begin(path: string, statements: string): FileLock | undefined {
  const database = new Database(path);
  try {
    database.exec(statements);
  } catch (error) {
    database.close();
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
  return { release: () => void (database.open && database.close()) };
}
