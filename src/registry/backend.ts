import type { Dialect } from 'kysely';
import type { Db } from './tables.ts';

/** What differs between the databases that can hold the registry. */
export interface RegistryBackend {
  dialect: Dialect;
  /** The column type of text that compares byte by byte. */
  textType(length?: number): string;
  /** Whether an error says that the database could not be reached or used, rather than that a statement was wrong. */
  isOutage(error: unknown): boolean;
  /** Whether an error says that a unique key, or an index of that name, exists already. */
  isDuplicate(error: unknown): boolean;
  /** Whether the database rolled a transaction back to let another one through. */
  isDeadlock?(error: unknown): boolean;
  /** A function that gives the database's version. */
  versionFunction?: string;
  /** Clears the deleted rows of these tables out of the database's own files. */
  scrub?(db: Db, tables: string[]): Promise<boolean>;
}

/** For a database server. */
export const POOL = { size: 10, connectMs: 10_000 };
