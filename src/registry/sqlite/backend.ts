import { type SqliteDatabase, SqliteDialect, type SqliteStatement } from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { codeOf, messageOf } from '../../common/errors.ts';
import type { Disk } from '../../store/disk.ts';
import type { RegistryBackend } from '../backend.ts';
import { scrubSqlite } from '../scrub/sqlite.ts';

const NO_ROWS = { changes: 0, lastInsertRowid: 0 };

/** With a `disk`, it can be written while that is full. */
export function sqliteBackend(path: string, disk?: Disk): RegistryBackend {
  return {
    dialect: new SqliteDialect({ database: async () => openDatabase(path, disk) }),
    versionFunction: 'sqlite_version',
    scrub: scrubSqlite,
    textType: () => 'text',
    isOutage: (error) => /^SQLITE_(BUSY|FULL|IOERR|CANTOPEN|READONLY)/.test(codeOf(error) ?? ''),
    isDuplicate: (error) => /UNIQUE constraint failed|already exists/.test(messageOf(error)),
  };
}

function openDatabase(path: string, disk?: Disk): SqliteDatabase {
  const database = new Database(path);
  // Outside readers share the file. Only FULL makes a commit survive a power cut, and `secure_delete` makes a purge real.
  // On macOS a plain fsync stops at the drive's cache.
  database.exec(`
    PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
    PRAGMA fullfsync = ON; PRAGMA case_sensitive_like = ON`);
  let giveBack: (() => void) | undefined;
  /** A loan lasts to the end of the transaction. */
  const withRoom = <Result>(share: 'little' | 'all', write: () => Result): Result => {
    giveBack ??= disk?.borrow(share);
    try {
      return write();
    } finally {
      if (!database.inTransaction) {
        if (disk?.full) shrinkLog(database);
        giveBack?.();
        giveBack = undefined;
      }
    }
  };
  const statements = new LRUCache<string, SqliteStatement>({
    max: 500,
    memoMethod: (sql) => {
      const statement = database.prepare(sql);
      // Outside a transaction, these are the lease and the audit, which come every few seconds.
      const share = /^(insert|update) /i.test(sql) ? 'little' : 'all';
      const reads = /^select /i.test(sql);
      const guarded = <Result>(run: () => Result): Result => (reads ? run() : withRoom(share, run));
      return {
        reader: statement.columns().length > 0,
        all: (parameters) => guarded(() => statement.all(parameters)),
        run: (parameters) =>
          // On a full disk SQLite has rolled back by itself, and a second error would hide the first.
          guarded(() => (sql === 'rollback' && !database.inTransaction ? NO_ROWS : statement.run(parameters))),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  });
  return {
    prepare: (sql) => statements.memo(sql),
    close: () => {
      // Prepared statements keep the connection alive, so the log is folded into the file here.
      withRoom('all', () => shrinkLog(database));
      database.close();
    },
  };
}

/** Left alone, the log grows to 4 MB before it is used again. */
function shrinkLog(database: Database.Database): void {
  try {
    database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  } catch {
    // What is committed is safe in the log.
  }
}
