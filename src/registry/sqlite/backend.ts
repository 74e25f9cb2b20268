import { type SqliteDatabase, SqliteDialect, type SqliteStatement } from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { codeOf, messageOf } from '../../common/errors.ts';
import type { RegistryBackend } from '../backend.ts';

export function sqliteBackend(path: string): RegistryBackend {
  return {
    dialect: new SqliteDialect({ database: async () => openDatabase(path) }),
    versionFunction: 'sqlite_version',
    scrub: 'PRAGMA wal_checkpoint(TRUNCATE)',
    textType: () => 'text',
    isOutage: (error) => /^SQLITE_(BUSY|FULL|IOERR|CANTOPEN|READONLY)/.test(codeOf(error) ?? ''),
    isDuplicate: (error) => /UNIQUE constraint failed|already exists/.test(messageOf(error)),
  };
}

function openDatabase(path: string): SqliteDatabase {
  const database = new Database(path);
  // Outside readers share the file. Only FULL makes a commit survive a power cut, and `secure_delete` makes a purge real.
  database.exec(`
    PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
    PRAGMA case_sensitive_like = ON`);
  const statements = new LRUCache<string, SqliteStatement>({
    max: 500,
    memoMethod: (sql) => {
      const statement = database.prepare(sql);
      return {
        reader: statement.columns().length > 0,
        all: (parameters) => statement.all(parameters),
        run: (parameters) => statement.run(parameters),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  });
  return {
    prepare: (sql) => statements.memo(sql),
    close: () => {
      // Prepared statements keep the connection alive, so the log is folded into the file here.
      database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
      database.close();
    },
  };
}
